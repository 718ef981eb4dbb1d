# Run with: governance policy test default
now: 2027-01-01T00:00:00Z

records:
  chat: &chat
    trace_id: 4bf92f3577b34da6a3ce929d0e0e4736
    timestamp: 2026-12-20T09:30:00Z
    user_id: u-81f3a9
    model: gpt-4o-mini
    prompt: Refund card 4111 1111 1111 1111 and write to marisol.q@example.com.
    api_key: not-a-real-key
    shelf: B7
  old: &old {trace_id: t-1, timestamp: 2026-11-01T00:00:00Z, prompt: Hello}

cases:
  - name: An outsider gets no content
    role: external
    record: *chat
    expect:
      fields: {prompt: redact, user_id: pseudonymize, api_key: drop, shelf: drop}
      shows: gpt-4o-mini
      hides: [Refund, u-81f3a9]

  - name: An analyst reads the conversation without its personal data
    role: analyst
    record: *chat
    expect:
      fields: {prompt: scrub, api_key: drop}
      shows: [Refund card, B7]
      hides: [4111 1111, marisol.q@example.com, u-81f3a9]

  - name: An admin sees everything
    role: admin
    record: *chat
    expect:
      fields: {"**": keep}
      shows: [marisol.q@example.com, not-a-real-key]

  - name: A recent trace stays
    record: *chat
    expect: {retention: live}

  - name: An old trace goes
    record: *old
    expect: {retention: deleted}

  - name: Feedback keeps an old trace, even a rating of zero
    record: [*old, {trace_id: t-1, rating: 0}]
    expect: {retention: exempt}
