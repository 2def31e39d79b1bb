"""List completions and spellings with their right readings, for the corpus test too."""
# ruff: noqa: E501

HARMONY = "<|channel|>analysis<|message|>The answer is A. No.<|end|><|start|>assistant"
DRAFT = r"Perhaps \boxed{30}. No, add the tip."
REASONING_TAGS = [
    ("[THINK]", "[/THINK]"), ("<think>", "</think>"), ("<Thought>", "</Thought>"),
    ("<seed:think>", "</seed:think>"), ("◁think▷", "◁/think▷"), ("<scratchpad>", "</scratchpad>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"), ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"), ("<|channel>thought\n", "<channel|>"),
    ("<unused94>thought\n", "<unused95>"), ("<reflection>", "</reflection>"), ("<思考>", "</思考>"),
    ("Here is my thought process:", "Here is my response:"), ("analysis", "assistantfinal"),
    ("Thinking...\n", "...done thinking.\n"), ("<think>a<reflection>b</reflection>", "</think>"),
    ("<|think|>", "<|end|><|begin|>assistant<|content|>"), ("[think]", "[/think]"),
]  # fmt: skip
END_TOKENS = [
    "<|eot_id|>", "<|im_end|>", "<|endoftext|>", "</s>", "<end_of_turn>", "<eos>", "<|end|>",
    "<｜end▁of▁sentence｜>", "<|END_OF_TURN_TOKEN|>", "<|return|>", "<|user|>", "[|endofturn|]",
    "<seed:eos>", "<turn|>", "[e~[", "<pad><pad>", " [INST]", "<|end_of_text|>", "<extra_id_1>",
]  # fmt: skip

COMPLETIONS = [
    # A sign or scale stands outside the box.
    (r"答案是$\boxed{25}$ 万元", "25 万"), (r"答案是負$\boxed{5}$", "-5"), (r"\boxed{25}千克", "25"),
    (r"It is $\boxed{2.5}$ million.", "2.5 million"), (r"\boxed{3}萬一有誤", "3"),
    # An answer is taken back, or named before its verb.
    ("The answer is A. Wait, no. It's B.", None), ("答案是A嗎？不對，應該是B。", None),
    ("The answer is 36.\nWait, 36 is wrong, it's 35.", None), ("答案不是A，而是B", "B"),
    ("The answer is A. No, wait, the answer is B.", "B"), ("因此，B選項正確。", "B"),
    ("A is wrong, so option B is correct.", "B"), ("A is correct. B is correct.", None),
    ("Both A and B is correct", None), ("Let me check whether B is correct", None),
    ("The answer is 120. The question and answer are the same every time.", "120"),
    ("The answer is 24.\n\nQ. Next?\nA. The answer is 5.", "24"), ("題目資訊不足", None),
    # Some of the text is not the reply.
    *((f"{left}{DRAFT}{right}The answer is 36.", "36") for left, right in REASONING_TAGS),
    *((left + DRAFT, None) for left, _ in REASONING_TAGS),
    *((f"Lisbon{token}", "Lisbon") for token in END_TOKENS),
    *((f"The answer is 24.{token}\nThe answer is 5.", "24") for token in END_TOKENS),
    (f"{HARMONY}<|channel|>final<|message|>B<|return|>", "B"),
    (HARMONY, None),
    ("The answer is A.<|end|><|start|>assistant<|channel|>final<|message|>B", "B"),
    ("analysisThe answer is A. No.assistantfinalB", "B"),
    ("analysis of variance", "analysis of variance"),
    (rf"{DRAFT}[BEGIN FINAL RESPONSE]36[END FINAL RESPONSE]", "36"),
    ("<|begin_of_solution|>The answer is 7.<|end_of_solution|>", "7"),
    ("It is <|begin_of_box|>B<|end_of_box|>, I think.", "B"),
    ("<|im_start|>user\nAnswer: 1?<|im_end|>\n<|im_start|>assistant\n7<|im_end|>", "7"),
    ("<|start_header_id|>assistant<|end_header_id|>\n\n7<|eot_id|>", "7"),
    ("<s>[INST] The answer is 1? [/INST] 7</s>", "7"),
    ("If a < b and c > d, [end] of story. The answer is <|x|>.", "<|x|>"),
    ("The answer is 24.\n\nQ: And 2 + 3?\nA: Add. The answer is 5.", "24"),
    ("The answer is 24.\nQuestion: And 2 + 3?\nAnswer: 5", "24"),
    ("24\n\nQuestion: And 2 + 3?\nAnswer: 5", "24"),
    ("B\n\nUser: thanks\nAssistant: The answer is C.", "B"),
    ("\\boxed{24}\n\nProblem:\nAdd.\n\nSolution: \\boxed{5}", "24"),
    ("答案是24。\n\n問題：2加3？\n答案是5。", "24"),
    ("She has 24 apples left over.\n\nQ: And 2 + 3?\nA: The answer is 5.", None),
    ("Question: What is 2 + 3?\nAnswer: 5", "5"),
    ("Sure!\n\n**Question:** What is 2 + 3?\n\nThe answer is 5.", "5"),
    ("Q: How many?\nAnswer: 2\n\nQ: And then?\nAnswer: 3\n\nFinal answer: 5", "5"),
    # Something beats the real final answer.
    ("So $\\boxed{v^2 = 2gh}$ holds.\n\n**Answer: C**", "C"),
    ("\\boxed{12} is the area.\nFinal answer: 24", "24"),
    ("\\boxed{12}. Wait, I slipped. The answer is 13.", "13"),
    ("\\boxed{12} so far.\n<answer>13</answer>", "13"),
    ("\\boxed{12} so far.\n#### 13", "13"),
    ("#### 12\nNo. Final answer: 13", "13"),
    ("由 \\boxed{x=3} 可知，答案：C", "C"),
    (r"<answer>It is \boxed{13}.</answer>", "13"),
    (r"\boxed{\frac{1}{3}}, so the answer is 0.33.", r"\frac{1}{3}"),
    (r"\boxed{18}. The answer is in dollars.", "18"),
    ("\\boxed{18}\nAnswer: 18 dollars", "18"),
    (r"\boxed{B}. So the answer is 42.", "B"),
    ("Answer: C\nExplanation: the answer is found by adding.", "C"),
    ("The answer is 5. A common wrong answer is 6.", "5"),
    ("The answer is 5. If x were 3, the answer would be 6.", "5"),
    ("The answer is 5. The answer is not 6.", "5"),
    ("The answer is 5. No, the answer is not 5.", None),
    ("The answer is 5, not 6.", "5"),
    *(
        (text, "Paris")
        for text in (
            "✅ **Answer:** Paris ✅", "The answer is *Paris*!", "Answer: __Paris__", "Paris 🎉",
            "The answer is “Paris”.", "Answer: `Paris`.", "<b>Answer:</b> <i>Paris</i>",
            "Answer: 👉 ***Paris***", "### ✅ Final Answer\n> Paris", "Answer:\n```\nParis\n```",
            "Answer: [[Paris]]", "So it must be **Paris**! 🎉", "Answer: Paris \ud83d", "'Paris'",
            "<answer>**Paris**.</answer>", "Answer: Paris! Hope that helps.", "Answer - Paris",
            'Well.\n```json\n{"answer": "Paris"}\n```', "La respuesta es Paris.", "**Paris**.",
        )
    ),
    ("The answer is 42!", "42"),
    ("Answer: 👍", "👍"),
    ("Answer: -5", "-5"),
    (r"Answer: - \frac{1}{2}", r"- \frac{1}{2}"),
    ('"I Love Lucy."', "I Love Lucy"),
    ("Answer: 2**10", "2**10"),
    ("Answer: `__init__`", "__init__"),
    ("Answer: 30°", "30°"),
    ("Answer: > 5", "> 5"),
    ("The answer is **(C)**.", "C"),
    ("正確答案是（B）。", "B"),
    ("因此，选择 C。", "C"),
    ("<output>7</output>", "7"),
    ("Answer: ~~4~~ 5", "5"),
    ("\\boxed{v^2=2gh}\n\nThe answer is 14.", "14"),
    ("**Answer: C**, since \\boxed{v^2=2gh}.", "C"),
    ("The answer is 24. Q: And then? A: The answer is 2", "24"),
    ("The answer is 24.\nuser\nAnd then?\nassistant\nThe answer is 2", "24"),
    # The answer is in parts.
    (r"\boxed{3}/\boxed{4}", "3/4"),
    ("<answer>2</answer> and <answer>9</answer>", "2, 9"),
    ("<answer>2</answer> No, wait. <answer>9</answer>", "9"),
    (r"The roots are $\boxed{2}$ and $\boxed{9}$.", "2, 9"),
    (r"$x = \boxed{1}$, $x = \boxed{2}$, or $x = \boxed{3}$", "1, 2, 3"),
    (r"\[ \boxed{2} \quad \text{and} \quad \boxed{9} \]", "2, 9"),
    (r"$x = \boxed{2}$, $y = \boxed{2}$", "x = 2, y = 2"),
    (r"The least is \boxed{2} and the greatest is \boxed{9}.", "2, 9"),
    ("(a) $\\boxed{2}$\n(b) $\\boxed{9}$", "2, 9"),
    (r"兩根為 \boxed{2} 和 \boxed{9}", "2, 9"),
    (r"We get \boxed{2} and so the total is \boxed{9}.", "9"),
    ("\\boxed{9}\n\\boxed{9}", "9"),
    ("The answers are **A** and **C**.", "A and C"),
    ("The answer is **1.5** million.", "1.5 million"),
    ("The roots are **2** and **9**.", "2, 9"),
    ("Answer:\n- A\n- C", "A, C"),
    # The reply is in Chinese, Japanese or Korean.
    *(
        (text, "B")
        for text in (
            "答案：B", "正確答案為 B。", "正确答案为B", "我選擇 B", "我选B，因为A不对。", "故选：B",
            "【答案】B", "**答案：** B", "答案是「B」。", "正确选项是B。", "答：B", "答案應該是 B！",
            "答案是B，A是错的。", "## 最終答案\nB", "答案是B。错误的答案是A。", "答案是B。答案是否正确？",
            "答えはBです。", "正解は「B」です", "回答：B", "Bです。", "정답은 B입니다", "답: B",
            "정답은 **B**입니다.", "정답은 B입니다. 오답은 A입니다.", "答案：B，信心：85%", "B。",
        )
    ),
    ("答案是25萬", "25萬"),
    ("答案是負5。", "負5"),
    ("答案是**25**萬", "25萬"),
    ("答案是北京，上海", "北京，上海"),
    *((text, text) for text in ("二十五萬", "台北", "是", "不是", "中华人民共和国", "서울", "바다")),
    *(
        (text, None)
        for text in (
            "我們先把兩個數加起來", "这道题需要先算面积", "今天天氣很好。", "抱歉，我无法回答。", "答案是",
            "答案：不知道", "先算3加4，再乘以2", "まず3と4を足します。", "これは難しい問題です",
            "わかりません", "먼저 3과 4를 더합니다", "잘 모르겠습니다", "小明有5个苹果，小红有3个",
        )
    ),
]  # fmt: skip

NUMBERS = [
    ("25萬", "250000"), ("二十五萬", "250000"), ("二十五万元", "250000"), ("負5", "-5"),
    ("负五", "-5"), ("零下5度", "-5"), ("答案是-5", "-5"), ("1.15万", "11500"), ("3萬5千", "35000"),
    ("1億2000萬", "120000000"), ("1万2000", "12000"), ("2,500萬", "25000000"), ("25 萬", "250000"),
    ("兩百五", "250"), ("两百零五", "205"), ("一萬三", "13000"), ("壹佰貳拾參", "123"), ("十五", "15"),
    ("三點一四", "3.14"), ("叁点零柒", "3.07"), ("一点五亿", "150000000"), ("三分之一", "1/3"), ("負四分之三", "-0.75"),
    ("二又二分之一", "2.5"), ("百分之二十", "20"), ("百分之20", "20"), ("二〇二四年", "2024"),
    ("一共有二十五个苹果", "25"), ("一共25个", "25"), ("25个一组", "25"), ("五个", "5"), ("五", "5"),
    ("5千克", "5"), ("3个百分点", "3"), ("一万亿", "1000000000000"), ("廿五", "25"), ("零", "0"),
    ("千五百円", "1500"), ("マイナス5", "-5"), ("3分の1", "1/3"), ("25만", "250000"), ("3번", "3"),
    ("3만 5천 원", "35000"), ("1억 2천만", "120000000"), ("이십오만", "250000"), ("5백만", "5000000"),
    ("마이너스 5", "-5"), ("3분의 1", "1/3"), ("negative 5", "-5"), ("minus five", "-5"),
    (r"25\,\text{万}", "250000"), (r"2.5\text{ million}", "2500000"), ("$25$ 萬", "250000"),
    ("負**5**", "-5"), ("負的5", "-5"), ("음수 5", "-5"), ("– 5", "-5"), ("25萬多", None),
    ("25k", "25000"), ("$3M", "3000000"), ("300K", "300"), ("5km", "5"), ("2 lakh", "200000"),
    ("18 dollars for 3 days.", "18"), ("2 pens for $3 makes 6", "6"),
    ("1 000", "1000"), ("36 (30 + 6)", "36"), ("36（30+6）", "36"), ("2 * (3)", "2 * (3)"),
    *((text, text) for text in (r"\sqrt{2}", r"2\pi", "根號2", "2的3次方", "3:30", "5元3角", "5到7")),
    *((text, text) for text in (
        "4 hours 11 minutes", "it takes 1 hour, 30 minutes and 5 seconds.", "6 ft 2 in", "5'11",
        "81 dollars and 15 cents", "2h30", "2 stunden 30 minuten", "2時間30分", "6/18/2019", "5-7",
        "about 5 to 7 days", "between 5 and 7", "72 - 14", "12 / 4", "3x4", "3x + 5", "3 out of 5",
        "1 and 1/2", "20% of 50",
    )),
    ("5元.", "5"), ("16 - 3 = 13", "13"), ("from $5 to $7", "7"), ("In 3 days, 18 dollars", "18"),
    ("1e-5 m", "0.00001"), ("2.5 * 10^-3", "0.0025"), ("in 2020 -5 degrees", "-5"),
    ("150 minutes (2 hours 30 minutes)", "150"), ("3 或 4", None),
    ("9, 2", "2, 9"), ("2 and 9", "2, 9"), ("1/2 or 0.5", "0.5"),
    *((text, None) for text in ("三四個", "十幾個", "萬一", "四川", "一样", "3个半小时", "20多万", "3 or 4")),
    *((text, None) for text in ("三點五十分", "이것은 모릅니다", "十五六", "零分之一")),
]  # fmt: skip

CHOICES = [
    *((text, "A, B, C") for text in (
        "A, B and C", "C, A, B", "A, B, and C", "(A), (B) and (C)", "A、B、C", "A，B和C", "ABC",
        "a, b, c", '["A", "B", "C"]', "Options A, B and C are correct", "答案是A、B和C", "A B C",
        "The answer is A, B and C.", "A & B & C", "A, B as well as C", "A跟B還有C", "A, B and C only",
    )),
    *((text, "B") for text in (
        "答案：B", "正確答案為 B。", "我選擇 B", "選項B", "B选项", "（B）", "【B】", "B、北京", "B．北京",
        "정답은 B입니다", "Bです", "B ✅", "B. Paris and Rome", "B<|im_end|>", "[[B]]",
    )),
    *((text, None) for text in (
        "A, B or C", "A或B", "a or b", "A. Paris, C. Rome", "A is wrong", "It is not (A)", "A不对",
        "A, B and C are wrong", "Neither (A) nor (B)", "维生素", "CAB", "N.Y.", "a + b",
    )),
]  # fmt: skip

FAILURES = [
    "[invalid]", "#N/A", "nan", "NaN", "None", "null", "NULL", "N/A", "NA", "<NA>", "#VALUE!",
    "#DIV/0!", "[ERROR]", "<no answer>", "undefined", "Error: request timed out", " nan\n",
    "openai.RateLimitError: slow down", r"\boxed{nan}", "no_answer", "[object Object]",
    "#VALUE",
]  # fmt: skip
