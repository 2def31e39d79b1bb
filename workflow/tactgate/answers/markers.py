"""List the words and tokens that mark the parts of a completion, mostly as lower-case regexes."""

from typing import NamedTuple

# These tags enclose reasoning, in any brackets: <think>, [THINK], ◁think▷, <|begin_of_thought|>.
REASONING = (
    "think|thinking|thought|thoughts|reason|reasoning|reflection|scratchpad|scratch_pad|analysis"
    "|rationale|cot|chain_of_thought|(?:inner_)?monologue|inner|思考|思考过程|思考過程|推理"
)
# These chat template tokens lack the bars of <|im_end|>.
PLAIN_TOKENS = (
    "/?s|[be]os|[be]os_token|eot|eod|eom|pad|end|endoftext|end_of_text|(?:start|end)_of_turn"
    r"|extra_id_[0-9]|/?inst|tool_calls?|\w+:[be]os|end final response"
)
# These tokens mark the start of the reply.
REPLY_STARTS = (
    "(?:begin|start)(?:_of)?_(?:solution|response)|begin final response|content|/inst|unused95"
)
# Each pair opens and ends reasoning without tokens, as when a server has stripped them.
REASONING_IN_WORDS = (
    (r"analysis(?=[^\sa-z:.,])", "assistantfinal"),
    ("Here is my thought process:", "Here is my response:"),
    (r"Thinking\.\.\.\n", "...done thinking."),
)

# These words open the next example of a few-shot prompt. A reply never quotes a `NEXT_TURN`.
NEXT_TURN = "q|user|human|用户|用戶|使用者"
NEXT_QUESTION = (
    "question|problem|exercise|instruction|input|问|問|问题|問題|题目|題目|質問|질문|문제"
    "|pregunta|frage|вопрос"
)


class Marker(NamedTuple):
    """A marker is a noun for the answer, with the words that may lead from it to the answer."""

    cues: str  # space-separated strings; only a text with one of them is searched
    noun: str
    adjectives: str
    verbs: str


_ZH_VERBS = (
    "(?:应该|應該|应当|應當|应|應|就|即|便|则|則)?"
    "(?:是(?!否(?![定。]|$)|不是|什[么麼]|多少|哪)|[为為](?![何什])|[选選][择擇]?|等[于於])"
)
_ZH_CHOOSES = r"(?=[\s:：*(（「【]*(?:[选選][项項] ?)?[a-j](?![a-z]))"
MARKERS = (
    Marker(
        "answer",
        "answers?",
        r"(?: to (?:the|this|your) (?:question|problem))?(?: (?:choice|option))?",
        r" (?:is|are|(?:would|should|must|will) be)\b(?: (?:therefore|thus|then|indeed)\b,?)?",
    ),
    Marker("option choice", "(?:correct|best) (?:option|choice)s?", "", r" (?:is|are)\b"),
    Marker("而是", "答案不是[^，,。\n]{1,20}[，,] ?", "", "而是"),
    Marker("答案", "答案", "(?:[选選][项項])?", _ZH_VERBS),
    Marker("果", "最[终終][结結]果", "", _ZH_VERBS),
    Marker("选 選", "正[确確]的?[选選](?:[项項]|[择擇])", "", _ZH_VERBS),
    Marker(
        "选 選",
        "(?:我|故|所以|因此|[应應][该該]?|本[题題]|^|[，。])[会會]?[选選]",
        "",
        f"[择擇]?{_ZH_CHOOSES}",
    ),
    Marker("答", "(?:[解回]答|(?<![一-鿿])答)", "", "は[、,]?"),
    Marker("答え 正解 正答", "(?:答え|正解|正答)", "", "は[、,]?|[是为為]"),
    Marker("답", "(?:정답|(?<![가-힣])답변?|해답)", "", "[은는]"),
    Marker("respuesta", "respuesta", "(?: correcta| final)?", r" es\b"),
    Marker("resposta", "resposta", "(?: correta| final)?", r" é\b"),
    Marker("risposta", "risposta", "(?: corretta| finale)?", r" è\b"),
    Marker("réponse", "réponse", "(?: correcte| finale)?", r" est\b"),
    Marker("antwort", "antwort", "", r" (?:ist|lautet)\b"),
    Marker("ответ", "ответ", "", r" это\b"),
)
# Just before a marker, these words say that the answer is final, or is not the model's own.
FINAL = r"(?:final|最[终終后後]的?|最終的な|최종) ?$"
DISOWNED = (
    r"(?:\b(?:wrong|incorrect|tempting|naive|previous|earlier|initial|original|student's) "
    r"|\bin(?=$)|错误的?|錯誤的?|誤った|間違った|不|틀린 ?|\b(?:if|whether|suppose) the )$"
)
# After a marker, these words remark on the answer instead of giving it.
REMARK = (
    r"(?:correct|right|helpful|reasonable|consistent|wrong|incorrect|verified|confirmed|based on"
    r"|unique|valid|as follows|(?:given|shown|rounded|expressed) (?:in|to|as|above|below)"
    r"|the same)\b"
    r"|正[确確]的|[对對]的|合理的|唯一的|[错錯][误誤]?的"
)
# Soon after an answer, these words take it back.
RETRACTION = (
    r"\b(?:wait[,.!]* no|no[,.!]* wait|scratch that)[,.!]"
    r"|\b(?:wait|oops|sorry|no)\b[,.!]* (?:that|this|[0-9.]+|[a-j])(?:['’]s| is| was)"
    r" (?:wrong|incorrect|not right)|[。？，！]不[对對][，。！]|我算[错錯]了"
)
# A closing sentence may name the right option first, as in "B is correct".
VERDICT = (
    r"(?<![A-Za-z0-9])([A-J])[)）*]{0,3}"
    r"(?: is (?:the (?:correct|right|best) (?:answer|option|choice)|the answer|correct)"
    r"|(?:[选選][项項])?[是为為]?正[确確](?:的|答案)?|が正解(?:です)?)"
)
# A reason or an aside ends the answer within its line.
REASON = (
    r",? \(?(?:because|since)\b|, (?:which|as(?! well)|so|but|not|i\.e\.)(?!\w)| (?:and|but) not\b"
    r"|[，,、（(\s]*(?:因[为為]|由[于於]|理由|原因是|解析|なぜなら|왜냐하면)"
    r"|[，,]\s?(?:即|也就|[这這它其但而故我因]|所以|不是|[对對][应應]|符合|希望)"
)
# Japanese and Korean put "is" after the answer.
COPULA = (
    "(?:です|でした|である|だと思います|でしょう|[にと]なります|[にと]なる|(?<![ぁ-ん])だ)[ねよ]?"
    "|입니다|(?<![가-힣])(?:이다|임|다)|이다|이에요|예요|[이가] 됩니다"
)
REFUSAL = (
    r"(?:(?:unfortunately|apologies|my apologies|regrettably|no)[,.]? )?(?:"
    r"sorry\b|as an? (?:ai|(?:large )?language model)\b|unable to\b"
    r"|i(?: am|['’]m) (?:(?:really |very |so )?sorry|afraid|unable|not|unsure)\b"
    r"|i (?:apologi[sz]e|refuse|(?:must |have to )?decline|can ?not|can['’]t|won['’]t|will not"
    r"|do not|don['’]t|could not|couldn['’]t)\b|not (?:sure|something i)\b|no (?:idea|comment)\b"
    r"|(?:this|that|your) (?:request|content|prompt) (?:may )?(?:violates?|goes against))"
    r"|(?:es )?tut mir leid|(?:leider )?(?:ich kann|kann ich)\b.{0,40} (?:nicht|kein)"
    r"|ich weiß (?:es )?nicht|(?:je suis )?désolé|je ne (?:peux|sais) pas"
    r"|lo siento|no (?:puedo|lo sé)|desculpe|sinto muito"
    r"|(?:eu )?não (?:posso|sei)|mi dispiace|non posso|извините|к сожалению|я не (?:могу|знаю)"
    r"|(?:非常|很)?抱歉|[对對]不起"
    r"|我?(?:[无無]法(?:回答|[确確]定|提供|判[断斷]|[协協帮幫])|不知道|不[确確]定|不清楚)"
    r"|我不能|作[为為]一[个個]|申し訳|すみません|[わ分]かりません|お?答えできません"
    r"|죄송|(?:잘 )?모르겠|알 수 없|답변?할 수 없"
)
# A service's error message opens with a part of the service and its fault, amid filler.
SERVICE = (
    "requests?|connect(?:ion)?|servers?|service|api|gateway|upstream|backend|endpoint|proxy|network"
    "|socket|stream|quota|rate|context|tokens?|authentication|deadline|resource|operation|response"
    "|content|https?|ssl|provider|inference|generation|prompt|retries|read|fetch|occurred|credits?"
    "|model(?= (?:is |not |overl|unav|err))|internal|unexpected|unknown"
)
FAULT = (
    "errors?|exception|timed? ?out|fail(?:ed|ure)|unavailable|exceed(?:ed|s)|exhausted|overloaded"
    "|refused|reset|aborted|denied|invalid|incorrect|insufficient|reached|unreachable|busy|blocked"
    "|filtered|limited|cancell?ed|interrupted|disconnected|(?:not )found|too (?:long|large|many)"
    "|closed (?:by|unex|prem|with)[a-z]*|no healthy|no response"
)
ERROR_FILLER = (
    "the|an?|this|that|your|you|has|have|had|is|was|been|to|of|from|while|currently|temporarily"
    "|current|max(?:imum)?|limit|length|window|key|remote|there|processing|with|for|by|due"
)
ERROR_PHRASES = (
    r"(?:oops\W+)?something went wrong|(?:please )?(?:try again|retry) (?:later|in|after)"
    r"|please try again|overloaded\W*$|timed out|this model['’]s maximum context"
    "|your credit balance|(?:[请請]求|[连連]接|网络|網[路絡]|服[务務]器?|系[统統]|接口)"
    "(?:超[时時]|[错錯][误誤]|失[败敗]|繁忙|[异異]常|不可用)"
    "|(?:リクエストが)?タイムアウト|エラーが発生|오류가 발생"
    "|zeitüberschreitung|(?:ein )?fehler ist aufgetreten"
    "|une erreur (?:est|s['’]est)|se (?:ha )?produ[a-z]+ un error|произошла ошибка"
)

# Denials and guesses are written as `words.words` splits them: one character at a time in Chinese,
# Japanese and Korean. A negation stands before what it denies, or after it.
NEGATION = (
    "not|never|neither|nor|cannot|no longer|(?:is|are|was|were|do|does|did|has|have|had|ca|could"
    "|wo|would|should)n'?t|nicht|kein[a-z]*|nie|niemals|pas|jamais|não|nunca"
    "|non|niet|geen|не|inte|ikke"
    "|no (?:es|era|fue|son|está|se|hay)|(?:is|are|was|were|has|have|had) no"
    "|不|没|沒|[并並而] 非"
)
NEGATION_AFTER = "な い|ま せ ん|な か っ|않|아 니|아 닙|아 닌|없"
INSTEAD_OF = "rather than|instead of|anything but"
IS = "is|was|are|were|s|be|ist|est|es|是"
BELIEF = "think|believe|say|true"
ENDS_NEGATION = "is|was|are|were|but|and|except|than|until|only|just|sondern|ist|mais|sino|而"
DENIAL_AFTER = (
    "(?:is|was|are|were)(?:n't|(?: [a-z]+ly)? (?:not|never)) (?:the|it|correct|right|\\||$)"
    "|(?:is|was|would be) (?:wrong|incorrect)|ist (?:es )?nicht|n est pas|no es|(?:[并並] )?不 是"
)
OR = "or|oder|ou|oppure|или|或|或 者|[还還] 是|ま た は|또 는"
HEDGE = "maybe|perhaps|possibly|could|might|vielleicht|quizás|peut être|可 能|也 [许許]"
LINKS = "an?|the|in|at|on|by|of|to|it|be|is|was|else"
# These words open or carry a sentence, and so show that a short reply is no bare answer.
PROSE = (
    r"\b(?:we|you|let|is|are|was|were|then|so|thus|therefore|hmm|answer|step|need)\b"
    r"|^(?:i|first|to|okay|sure|error)[ ,:'!]|\b(?:and|or|of|the|to|with)$"
    r"|^(?:sure|certainly|of course|好的|当然|當然)[.!！。]?$"
    r"|[我你您][们們]?.|.是..|.很.|[这這][是个個道题題]|[让讓]我|首先|然[后後]|所以|因此|因[为為]|需要"
    r"|可以.|[应應][该該]|[没沒]有.|答案|[问問][题題].|根[据據].|..[了吗嗎呢吧]$|^[请請]."
    r"|.[有了][0-9]|先[算把求将將]|再[算把求加减減乘除]|等[于於].|已知|[题題]目.|[资資信][讯訊息]不|[条條]件不|[无無]法.|[计計]算[如过過得]|我想|[觉覺]得|[认認][为為]"
    r"|..[はがを]..|[一-鿿ァ-ヶー0-9a-z][はがを].|ます|ません|まず|ください|니다|먼저| .*[다요까]$"
    r"|[가-힣][은는을를] .+ "
)
# These words answer a yes-or-no question. The first two of each tuple are always one answer.
YES = (
    "yes",
    "true",
    "y",
    "1",
    "ja",
    "oui",
    "sí",
    "si",
    "sim",
    "да",
    "是",
    "是的",
    "はい",
    "예",
    "네",
)
NO = ("no", "false", "n", "0", "nein", "non", "não", "nee", "нет", "否", "不是", "いいえ", "아니요")
