"""`tactgate sample`: from questions and an OpenAI-compatible endpoint to a study.

`questions` and `recipe` say what to ask, `endpoint` sends one request, `collector` sends them all
and puts each response in `store`, `series_guard` stops the run at a cache or a changed model, and
`export` writes the study from the store.
"""
