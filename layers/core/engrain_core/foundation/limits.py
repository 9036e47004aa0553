"""Limits on what a caller may send. docs/reference/limits.md lists them."""

# Lambda takes 6 MB with the gateway's wrapping, and a base64 body is a third larger.
REQUEST_BYTES = 4 * 1024 * 1024
# The address and the headers. Several times what API Gateway lets through.
HEAD_BYTES = 64 * 1024
# Prompts repeat, so they pack well. Reading this much takes a few seconds.
UNPACKED_TRACES_BYTES = 32 * 1024 * 1024
# Half a request, so that any one event fits in a batch of its own.
EVENT_BYTES = 2 * 1024 * 1024
BATCH_EVENTS = 100
# Deeper than real tool output, and far from any parser's recursion limit.
NESTING = 64
# Wrappers send a whole user message as the query, pasted files included.
QUERY_CHARACTERS = 32_000
# The turns that come with a query. Each is compared with all that a pack may hold.
CONVERSATION_TURNS = 50
CONVERSATION_CHARACTERS = 200_000
# Several times what the providers take in one request.
OFFERED_TOOLS = 1_000
# User, agent and session ids, names and event types.
NAME_CHARACTERS = 256
IDEMPOTENCY_KEY_CHARACTERS = 1024
# Of a memory or a filter. Each passage in the index carries a label for each tag and key.
TAGS = 20
TAG_CHARACTERS = 100
METADATA_KEYS = 50
METADATA_BYTES = 8 * 1024
# A document is one item of the table, and is indexed within its request.
DOCUMENT_BYTES = 256 * 1024
DOCUMENT_PASSAGES = 2_500
# How long a pack's record is kept: enough for late feedback, and for an audit of last month.
PACK_DAYS = 90
PAGE_ITEMS = 100
# A list stops early at this size, so that it fits Lambda's 6 MB response.
PAGE_BYTES = 3 * 1024 * 1024
