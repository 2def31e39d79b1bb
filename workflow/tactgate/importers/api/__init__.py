"""Read responses of OpenAI-compatible APIs, without a client or a table library."""
