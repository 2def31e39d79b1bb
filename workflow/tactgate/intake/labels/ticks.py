"""Read yes and no as people type them into a `correct` column."""

import unicodedata

import pyarrow as pa

from tactgate.base.errors import InputError, few
from tactgate.intake.cells import as_text

# These include what spreadsheets write for TRUE and FALSE in their own languages. A letter that
# means yes in one language and no in another is in neither list, except for Inspect's C and I.
_YES = """
    1 1.0 1,0 + y yes yep yeah t true c correct right ok okay good pass passed
    ✓ ✔ ☑ ✅ 🗸 √ 👍 o ○ ◯ 〇 ⭕ ◎
    j ja wahr richtig korrekt stimmt waar juist goed sant sann sand rätt riktig rigtig
    oui vrai juste bon sí si sì sim verdadero verdadeiro vero correcto correcta correto certo
    corretto giusto bien tak prawda dobrze ano áno pravda da igen igaz kyllä tosi oikein evet doğru
    ya benar đúng да верно правильно истина так ναι σωστό כן נכון نعم صح صحيح بله हाँ हां सही ใช่ ถูก
    是 是的 对 對 正确 正確 はい 正 正解 正しい 예 네 맞음 정답
"""
_NO = """
    0 0.0 0,0 n no nope f false i incorrect wrong bad fail failed ng nok ko
    ✗ ✘ × ✕ ✖ ❌ ❎ 👎
    nein falsch nee onwaar onjuist fout nej nei falskt falsk usann fel feil forkert
    non faux não nao falso incorrecto incorrecta incorreto errado errato sbagliato mal
    nie fałsz źle ne nepravda nu nem hamis ei epätosi väärin hayır hayir yanlış tidak salah sai
    không нет неверно неправильно ложь ні όχι λάθος לא لا خطأ خیر नहीं गलत ไม่ ไม่ใช่ ผิด
    否 不 不是 不对 不對 错 錯 错误 錯誤 不正确 不正確 いいえ 誤 誤り 不正解 아니오 아니요 틀림 오답
"""
_CROSSES = ("x", "☒")  # some people tick a box with a cross, and others strike an answer out
_CHECK_MARKS = frozenset("✓✔☑✅🗸√o○◯〇⭕◎")
_EMOJI_STYLES = dict.fromkeys([0xFE0E, 0xFE0F, *range(0x1F3FB, 0x1F400)])


def fold_word(text: str) -> str:
    """Return a typed word without its letter case, character width, emoji style or final stop."""
    word = unicodedata.normalize("NFKC", text).translate(_EMOJI_STYLES).casefold().strip()
    return word.strip("'.!。 ") or word


TICKS: dict[str, bool] = {
    fold_word(word): right
    for words, right in ((_YES, True), (_NO, False))
    for word in words.split()
} | dict.fromkeys(("not ok", "not correct"), False)


def read_ticks(name: str, column: pa.Array) -> pa.Array:
    """Return 1 for each yes, 0 for each no and null for a blank. Anything else is an error.

    A cross counts as no only where the same column uses a check mark or a circle for yes.
    """
    encoded = as_text(name, column).dictionary_encode()
    words = [fold_word(text) for text in encoded.dictionary.to_pylist()]
    meanings = TICKS | dict.fromkeys(_CROSSES if _CHECK_MARKS.intersection(words) else (), False)
    if unclear := list(dict.fromkeys(word for word in words if word and word not in meanings)):
        cross = " Some people mean yes by a cross, and others no." * (unclear[0] in _CROSSES)
        raise InputError(
            f"column {name!r} must hold yes or no (or 1 or 0), and has {few(unclear)}.{cross} "
            "Replace these, and leave a cell empty where the answer was not judged"
        )
    ticks = pa.array([meanings.get(word) for word in words], pa.bool_())
    return ticks.cast(pa.int8()).take(encoded.indices)
