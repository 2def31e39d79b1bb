"""Find the reply in a completion: without reasoning, chat tokens or made-up turns."""

import re
from functools import lru_cache

from tactgate.answers import markers
from tactgate.base.surrogates import encodable

_ROLE = r"(?:(?P<role>assistant|model|user|system)(?![^\s<]))?"
# The pattern opens with one class of characters, since Python searches for that many times faster.
_TOKEN = re.compile(
    r"[<\[◁](?:(?<=<)\|channel\|?>(?P<channel>[a-z]+)(?:[^\n]{0,80}?<\|message\|>)?"
    r"|(?P<tag>(?<=<)[^<>\n]{1,40}>|(?<=\[)(?:[/|]?[A-Za-z_ ]{3,20}\|?\]|e~\[)|(?<=◁)/?\w+▷)"
    rf"{_ROLE})"
)
_REASONING = re.compile(
    rf"(?P<slash>/)?(?:(?P<end>end)_(?:of_)?|(?:begin|start)_(?:of_)?|\w+:|longcat_)?"
    rf"(?P<name>{markers.REASONING})(?:_(?:(?P<suffix>suffix|end)|prefix|start|begin))?(?: .*=.*)?"
)
_PLAIN_TOKEN = re.compile(rf"{markers.PLAIN_TOKENS}|e~")
_REPLY_STARTS = re.compile(markers.REPLY_STARTS)
_IN_WORDS = [(re.compile(rf"\s*{start}"), end) for start, end in markers.REASONING_IN_WORDS]
_NEXT = re.compile(
    rf"\n(?P<blank>[ \t\r]*\n)?[ #*\[【]{{0,6}}(?:(?P<turn>{markers.NEXT_TURN})"
    rf"|{markers.NEXT_QUESTION})(?: ?[0-9]{{1,3}})?\*{{0,2}}(?: ?[:：]|[\]】])"
    r"|\n(?:user|human)\r?\n|\n(?-i:Q)[0-9]{0,3}[.)] |\. (?:Q|Question): ",
    re.IGNORECASE,
)
_ANSWERED = re.compile(
    r"\\boxed|####\s*[-$0-9]|</answer>|answer\W{0,3}(?:is\b|:)|答案?[是为為：:]|答え[は：:]|정답",
    re.IGNORECASE,
)
# A line can conclude a reply unless it is a heading, a greeting or a lead-in.
_CONCLUDED = re.compile(
    r"(?![#*]|step|sure|okay|here|let|certainly)[^\n]*[^\n:：!！]", re.IGNORECASE
)
# DSPy puts a header before each field of a reply, and another at its end.
_FIELD_HEADER = re.compile(r"\[\[ ## (\w+) ## \]\]\s*")
_COMPLETED = re.compile(r"\[\[ ## completed ## \]\]")
_LOWER = ("think", "/think", "thinking", "/thinking", "e~")
_MAX_TURNS = 8


def reply(text: str) -> str:
    """Return what the model said to the user. Reasoning that never closes runs to the end."""
    text = encodable(text)
    for opening, closing in _IN_WORDS:
        if closing in text:
            text = text.partition(closing)[2]
        elif opening.match(text):
            return ""
    if "[[ ##" in text:
        text = _FIELD_HEADER.sub(r"\n\1: ", _COMPLETED.split(text)[0]).strip()
    if "<" in text or "[" in text or "◁" in text:
        text = _without_tokens(text)
    return _without_next_turn(text)


@lru_cache(maxsize=1024)
def _token_action(token: str, channel: str | None, role: str | None) -> tuple[str, str]:
    """Return a token's action (open, close, start, role, other or ""), and the block's name."""
    if channel:
        return ("start", "") if channel == "final" else ("open", "channel")
    tag = token.lower().replace("｜", "|").replace("▁", "_")
    name = tag.strip("<>[]◁▷| ")
    # In square brackets and lower case, a word is more often prose than a tag.
    if tag[0] == "[" and "|" not in tag and not token.isupper() and name not in _LOWER:
        return "", ""
    if found := _REASONING.fullmatch(name):
        closes = found["slash"] or found["end"] or found["suffix"]
        return "close" if closes else "open", found["name"]
    if _REPLY_STARTS.fullmatch(name):
        return "start", ""
    if tag in ("<channel|>", "<unused94>"):
        return "close" if "|" in tag else "open", "channel"
    if not (
        (re.fullmatch(r".\|?/?[\w:]{3,}\|?.", tag) and "|" in tag) or _PLAIN_TOKEN.fullmatch(name)
    ):
        return "", ""
    role = role or name.removesuffix("_token")
    if role in ("assistant", "model", "chatbot"):
        return "role", "assistant"
    return ("role", "prompt") if role in ("user", "system", "inst") else ("other", name)


def _without_tokens(text: str) -> str:
    kept: list[str] = []
    blocks: list[str] = []
    start, replied = 0, False
    for token in _TOKEN.finditer(text):
        tag = token[0][0] + (token["tag"] or "")
        action, name = _token_action(tag, token["channel"], token["role"])
        if not action:
            continue
        if not blocks:
            kept.append(text[start : token.start()])
            replied = replied or bool(kept[-1].strip())
        start = token.end("tag") if token["tag"] and action != "role" else token.end()
        if action == "open":
            blocks += [name] * (name not in blocks)
            kept.append("\n")
        elif action == "close" and blocks:
            blocks.pop()
        elif action in ("close", "start"):  # The chat template opened the block, in the prompt.
            kept, blocks, replied = [], [], False
        elif blocks:
            blocks = [] if name == "assistant" and "prompt" in blocks else blocks
        elif name.endswith("_of_box"):
            kept.append("}" if name.startswith("end") else r"\boxed{")
        elif replied and not text.startswith("<|start|>assistant<|channel|>final", start):
            return "".join(kept)
        elif replied:
            kept, replied = [], False
        elif name == "prompt":  # The completion repeats its prompt.
            blocks.append(name)
    return "".join(kept if blocks else [*kept, text[start:]])


def _without_next_turn(text: str) -> str:
    """Cut the text where a model that has answered goes on to ask itself the next question."""
    if "\n" not in text and ":" not in text:
        return text
    for n, found in zip(range(_MAX_TURNS), _NEXT.finditer(text), strict=False):
        head = text[: found.start() + found[0].startswith(".")].strip()
        quoted = n or _NEXT.match("\n" + head)
        if not head:
            continue
        if _ANSWERED.search(head):
            # Questions of its own on the way to a final answer are part of the reply.
            if quoted and "final answer" in text.lower() and "final answer" not in head.lower():
                return text
            return head
        last = head.rpartition("\n")[2]
        ended = _CONCLUDED.fullmatch(last) and (len(head) < 40 or re.search("[0-9]", last))
        if not quoted and found["blank"] and (ended or (found["turn"] and head[-1] not in ":：")):
            return head
    return text
