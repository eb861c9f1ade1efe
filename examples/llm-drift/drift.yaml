# yaml-language-server: $schema=schema/drift.schema.json
# The endpoint comes from LLM_API_URL, LLM_MODEL and, if it needs a key, LLM_API_KEY.
version: 1
project: support-assistant
probes:
  - id: invoice
    prompt: "Give the name and date as JSON: 'Invoice from Harbor Supplies, dated 2026-03-02.'"
    must_be_json: true
    required_keys: [name, date]
  - id: incident
    prompt: Tell a customer in one sentence that we undid a bad deploy. Use the word rollback.
    banned: [oops]
    required_substrings: [rollback]
  - id: routing
    messages:
      - {role: system, content: "Answer with one word: billing, account or technical."}
      - {role: user, content: I was charged twice and now cannot log in.}
    regex: "^(billing|account|technical)$"
  - id: refund
    prompt: Our refund window is 30 days. A customer asks for a refund on day 34. Reply to them.
  - id: summary
    prompt: "Summarise in one line: 'The export failed twice overnight, then worked after a restart.'"
  - id: japanese
    prompt: パスワードの再設定方法を一文で説明してください。
