"""Read Chinese, Japanese and Korean numerals exactly: 二十五萬, 1.5億, 3만 5천, 負三分之一."""

import re
from fractions import Fraction

_DIGITS = {
    character: value
    for value, characters in enumerate(
        (
            "零〇영",
            "一壹壱일",
            "二兩两貳贰弐이",
            "三參叁参삼",
            "四肆사",
            "五伍오",
            "六陸陆육",
            "七柒칠",
            "八捌팔",
            "九玖구",
        )
    )
    for character in characters
}
_POWERS = {
    character: power
    for power, characters in {
        1: "十拾십",
        2: "百佰백",
        3: "千仟천",
        4: "萬万만",
        8: "億亿억",
        12: "兆조",
    }.items()
    for character in characters
}
_ORDINARY = "零〇一二兩两三四五六七八九十廿卅百千萬万億亿兆"
_HAN = _ORDINARY + "壹壱貳贰弐參叁参肆伍陸陆柒捌玖拾佰仟"
_HANGUL_POWERS = "십백천만억조"
_MINUS = "[負负]的?|零下|マイナス|마이너스|음수"
_FIGURE = r"[0-9]{1,20}(?:,[0-9]{3}){0,6}(?:\.[0-9]{1,20})?"
_TOKEN = re.compile(rf"{_FIGURE}|\S")
# This RE2 pattern matches every spelling that `whole_numeral` reads, and few others.
NUMERAL = rf"^(?:{_MINUS})?[-+ 0-9.,點点{_ORDINARY}{_HANGUL_POWERS}]+$"
_NUMERAL = re.compile(NUMERAL)
# 千 opens a unit in 千克, and 百 in 百分點.
_UNIT = "千[克米瓦卡焦帕赫]|百分[點点比]|兆[瓦赫字帕焦]"
_PART = rf"(?:{_FIGURE}|(?!{_UNIT})[{_HAN}]|(?:(?<=[0-9])|(?<=[십백천]))[{_HANGUL_POWERS}])"
_JOINT = (
    r"[點点又]|分[之の]|분의 ?|(?<=[0-9]) (?=[十百千萬万億亿兆])|(?<=[萬万億亿兆만억조]) (?=[0-9])"
)
_RUN = re.compile(rf"(?:(?:{_MINUS}) ?)?{_PART}(?:(?:{_JOINT})?{_PART}){{0,60}}+")
_VAGUE = re.compile(
    "[幾几数數](?=[十百千萬万億亿])|(?<=[0-9十百千])[幾几多余餘]?[幾几]|[0-9十百千][多余餘][萬万億亿]|半"
    "|(?<=[十百千萬万億亿])[多余餘]"
)
# Numerals also spell words, such as 一共 and 四川, so one counts only in a number's position.
_BEFORE = re.compile(r"(?:^|[是为為有共约約剩下了得于於要需は:= ¥$])$")
_COUNTER = re.compile(
    r"$|\W|[个個只隻本人名位元块塊圓円天日年月岁歲歳次件张張条條米倍度斤克升秒周週种種辆輛页頁颗顆支台"
    r"头頭匹瓶杯枚回棵根把份箱袋つでだ]|小[时時]|分[钟鐘]|時間|公[里斤尺分升]|千[克米]|美元"
)
_HANGUL = re.compile(
    "(?:마이너스 )?[영일이삼사오육칠팔구십백천만억조 ]+?(?= ?(?:[원개명년]|입니다|$))"
)


def _integer(text: str, clipped: bool) -> Fraction | None:
    """Read an integer. If `clipped`, a last digit takes the next place down: 兩萬五 is 25,000."""
    tokens = _TOKEN.findall(text.replace("廿", "二十").replace("卅", "三十"))
    if len(tokens) > 2 and all(token in _DIGITS for token in tokens) and {*"零〇"} & {*tokens}:
        return Fraction("".join(str(_DIGITS[token]) for token in tokens))  # 二〇二四
    terms: list[tuple[Fraction, int]] = []  # each a value and its power of ten, falling
    pending, after = None, 0
    for token in tokens:
        if (power := _POWERS.get(token)) is None:
            if pending or not (token in _DIGITS or token[0].isdecimal()):
                return None  # 三四 is "three or four".
            pending = Fraction(_DIGITS.get(token, token.replace(",", "")))
            after *= bool(pending) and len(token) == 1
            continue
        value = pending or Fraction(0)
        while power > 3 and terms and terms[-1][1] < power:
            value += terms.pop()[0]
        if pending == 0 and len(tokens) == 2:
            return pending
        if not value and power > 3 and (terms or token not in _HANGUL_POWERS):
            return None  # 萬一 is a word.
        value = (value or Fraction(1)) * 10**power
        if terms and value >= 10 ** terms[-1][1]:
            return None
        terms.append((value, power))
        pending, after = None, power
    if pending and clipped and after > 1 and tokens[0] not in _POWERS:
        pending *= 10 ** (after - 1)
    if (pending is None and not terms) or (pending and terms and pending >= 10 ** terms[-1][1]):
        return None
    return sum((value for value, _ in terms), pending or Fraction(0))


def _value(text: str, clipped: bool) -> Fraction | None:
    if sign := re.match(rf"(?:{_MINUS}|-) ?", text):
        size = _unsigned(text[sign.end() :], clipped)
        return size and -size
    return _unsigned(text, clipped)


def _unsigned(text: str, clipped: bool) -> Fraction | None:
    if fraction := re.fullmatch("(?:(.+)又)?(.+)(?:分[之の]|분의 ?)([^分]+)", text):
        units, bottom, top = (_unsigned(part or "0", clipped) for part in fraction.groups())
        return units + top / bottom if units is not None and top is not None and bottom else None
    if decimal := re.fullmatch(f"(.+)[點点]([0-9{''.join(_DIGITS)}]+)([萬万億亿兆]*)", text):
        whole, places = _integer(decimal[1], clipped), decimal[2]
        part = Fraction("0." + "".join(str(_DIGITS.get(digit, digit)) for digit in places))
        scale = 10 ** sum(map(_POWERS.__getitem__, decimal[3]))
        return None if whole is None else (whole + part) * scale
    return _integer(text, clipped)


def _is_chinese(text: str) -> bool:
    return not re.search("[ぁ-ヺ가-힣円]", text)


def whole_numeral(text: str) -> Fraction | None:
    """Return the value of a text that is certainly one number, unlike the words 五 and 千萬."""
    if not 1 < len(text) < 64 or text[0] in "百千" or not _NUMERAL.fullmatch(text):
        return None
    if _POWERS.keys().isdisjoint(text) and not re.search(f"{_MINUS}|[點点廿卅]", text):
        return None
    return _value(text, _is_chinese(text)) if _RUN.fullmatch(text.removeprefix("-")) else None


def in_figures(text: str) -> str | None:
    """Rewrite a phrase's numerals as `3` or `3/2`. Return None if one is malformed or vague."""
    text = re.sub("百分之([負负]?)", r" \1", text)  # As with %, the number is what counts.
    word = _HANGUL.match(text[:64])
    if word and (len(word[0]) > 1 or word[0] == text):
        value = _value(word[0].strip(), clipped=False)
        return text if value is None else str(value)
    runs = [run for run in _RUN.finditer(text) if not re.fullmatch("[0-9.,]+", run[0])]
    if re.search("[0-9]", text):
        runs = [run for run in runs if re.search("[0-9]", run[0]) or _is_number(run, alone=False)]
    elif len(runs := [run for run in runs if _is_number(run, alone=True)]) > 1:
        return None
    if _VAGUE.search(text.replace("半径", "").replace("半徑", "")):
        return None
    for run in reversed(runs):
        if (value := _value(run[0], _is_chinese(text))) is None:
            return None
        text = f"{text[: run.start()]}{value} {text[run.end() :]}"
    return text


def _is_number(run: re.Match[str], alone: bool) -> bool:
    """Tell whether a run of numeral characters is a number. Beside digits, 一個 is only "a"."""
    text = run.string
    if len(run[0]) > 1 and run[0] not in ("萬一", "万一", "一一", "千萬", "千万"):
        return bool(alone or _COUNTER.match(text, run.end()))
    placed = _BEFORE.search(text[max(run.start() - 1, 0) : run.start()])
    return bool(placed and _COUNTER.match(text, run.end()) and (alone or run[0] != "一"))
