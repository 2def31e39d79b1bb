"""Build a study from questions and an OpenAI-compatible endpoint, for `tactgate sample`.

`questions` and `recipe` say what to ask, `endpoint` sends one request, `collector` sends them all
and puts each response in `store`, `series_guard` stops the run at a cache or a changed model, and
`export` writes the study from the store.
"""
