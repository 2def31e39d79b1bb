"""Input past these limits is refused. Each limit is far above real use."""

MAX_SAMPLES_PER_ITEM = 100_000
MAX_CHANNELS = 64
MAX_ANSWER_CHARS = 10_000  # a longer answer counts as missing
MAX_ID_CHARS = 1_000  # item ids and group names
MAX_LINE_BYTES = 64_000_000  # one row of a text file
MAX_LOG_ENTRY_BYTES = 256_000_000  # one entry of another tool's log
MAX_CONFIG_BYTES = 1_000_000
MAX_CONFIG_VALUES = 100_000
MAX_CONFIG_DEPTH = 10
MAX_POLICY_BYTES = 50_000_000
