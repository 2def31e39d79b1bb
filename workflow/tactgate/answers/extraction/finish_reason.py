"""Tell from a provider's finish reason whether a sample ended of its own accord."""

import re

# Reasons are listed without case or separators, as providers write end_turn, END_TURN and endTurn.
_FINISHED = """ok stop stopped endturn stopsequence stopsequences stopstring stopword stoptoken eos
eostoken endoftext endofsequence complete completed finished done success succeeded word
finishmatchedtoken finishmatchedstr eosfound stopstringfound"""
# The server gave up for a reason of its own, which says nothing about the model's reply.
_INTERRUPTED = """abort aborted finishabort cancelled canceled expired timeout timedout error
errored failed failure insufficientsystemresource networkerror"""
_CALLED = "toolcall toolcalls tooluse functioncall"
_UNFINISHED = f"""length maxtokens maxoutputtokens maxnewtokens maxcompletiontokens maxlength limit
modellength modelcontextwindowexceeded contextlength contextlengthexceeded tokenlimit timelimit
maxpredictedtokensreached contextlengthreached finishlength truncated incomplete inprogress queued
userstopped usercancel errortoxic errorlimit functioncallfilter {_INTERRUPTED}
repetition recitation safety sensitive blocked blocklist prohibitedcontent spii language other
imagesafety imageprohibitedcontent imagerecitation imageother noimage modelarmor
contentfilter contentfiltered filtered guardrailintervened refusal refused
{_CALLED} pauseturn malformedfunctioncall unexpectedtoolcall
toomanytoolcalls malformedmodeloutput malformedtooluse"""
_REASONS = dict.fromkeys(_FINISHED.split(), True) | dict.fromkeys(_UNFINISHED.split(), False)
# A reason may be an enum: FinishReason.MAX_TOKENS, <FinishReason.STOP: 1> or FINISH_REASON_STOP.
# A detail may follow a colon, as in Gemini's `content_filter: PROHIBITED_CONTENT`.
_ENUM = re.compile(r"<?(?:\w+\.)*(?:finish_reason_)?([\w -]+)(?::.*)?")


def is_finished(reason: str) -> bool | None:
    """Tell whether a sample finished. A blank reason gives True, and an unknown one None."""
    return _REASONS.get(_name(reason)) if reason.strip() else True


def was_interrupted(reason: str) -> bool:
    """Return whether the server broke off the reply, so that asking again biases nothing."""
    return _name(reason) in _INTERRUPTED.split()


def ends_in_tool_call(reason: str) -> bool:
    """Return whether the model stopped because it had written a whole tool call."""
    return _name(reason) in _CALLED.split()


def _name(reason: str) -> str:
    found = _ENUM.fullmatch(reason.strip().lower())
    return re.sub("[_ -]", "", found[1]) if found else ""
