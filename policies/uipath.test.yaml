# Run with: governance policy test uipath
now: 2027-01-01T00:00:00Z

records:
  span: &span
    Id: b72afe34873ac65e
    TraceId: e2f85547dac7128c7fa739b0f1a9c47d
    Name: lookup_account
    SpanType: toolCall
    StartTime: 2026-11-12T08:21:39Z
    EndTime: 2026-11-12T08:21:40Z
    Attributes: '{"model": "gpt-4o-mini", "userId": "u-81f3a9", "arguments": {"email": "marisol.q@example.com"}, "region": "emea"}'

cases:
  - name: Both permissions show every attribute
    role: [Logs.View, Jobs.View]
    record: *span
    expect: &everything
      fields: {"**": keep}
      shows: [lookup_account, marisol.q@example.com, u-81f3a9, emea]

  - name: So does Logs.View alone
    role: Logs.View
    record: *span
    expect: *everything

  - name: Jobs.View alone shows only a few
    role: Jobs.View
    record: *span
    expect:
      fields: {Attributes: drop}
      shows: [lookup_account, toolCall]
      hides: [marisol.q@example.com, gpt-4o-mini]

  - name: Neither shows nothing
    role: no-permission
    record: *span
    expect: {access: none}

  - name: Restricted insights keep only the platform's own metadata
    role: restricted-insights
    record: *span
    expect:
      shows: [lookup_account, gpt-4o-mini]
      hides: [marisol.q@example.com, u-81f3a9, region, emea]

  - name: A trace goes after the TTL
    record: *span
    expect: {retention: deleted}

  - name: It stays until then
    record: *span
    now: 2026-12-12T00:00:00Z
    expect: {retention: live}

  - name: Feedback on any span keeps the trace
    record: [*span, {traceId: e2f85547-dac7-128c-7fa7-39b0f1a9c47d, isPositive: false}]
    expect: {retention: exempt}

  - name: So does memory
    record:
      - *span
      - {traceId: e2f85547dac7128c7fa739b0f1a9c47d, spanId: b72afe34873ac65e, answer: "{}", attributes: "{}"}
    expect: {retention: exempt}
