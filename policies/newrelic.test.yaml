# Run with: governance policy test newrelic
cases:
  - name: Content is withheld, and its token count kept
    role: monitoring
    record:
      eventType: LlmChatCompletionMessage
      trace_id: e2f85547dac7128c7fa739b0f1a9c47d
      role: user
      content: My invoice is wrong.
      token_count: 517
      llm.user_id: u-81f3a9
    expect:
      fields: {content: redact, token_count: keep}
      shows: "517"
      hides: [invoice, u-81f3a9]

  - name: Feedback keeps its rating and category, and loses its message
    role: monitoring
    record:
      eventType: LlmFeedbackMessage
      trace_id: e2f85547dac7128c7fa739b0f1a9c47d
      rating: bad
      category: wrong amount shown
      message: Ring me on +1 415 555 0178.
    expect:
      shows: [bad, wrong amount shown]
      hides: Ring me

  - name: A category inside content is content
    role: monitoring
    record:
      eventType: LlmVectorSearchResult
      trace_id: e2f85547dac7128c7fa739b0f1a9c47d
      metadata.category: oncology
    expect: {hides: oncology}
