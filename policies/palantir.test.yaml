# Run with: governance policy test palantir
records:
  message: &message
    time: 2026-12-12T08:21:39.660Z
    uid: u-81f3a9
    traceId: e2f85547dac7128c7fa739b0f1a9c47d
    content:
      event_name: user_chat_message
      payload:
        content: [{text: {content: Please write to marisol.q@example.com.}}]

cases:
  - name: A viewer reads the conversation
    role: viewer
    use: view
    markings: chatbot-logs
    record: *message
    expect:
      shows: Please write to
      hides: [marisol.q@example.com, u-81f3a9]

  - name: A viewer may not export it
    role: viewer
    record: *message
    expect: {access: partial, hides: Please write to}

  - name: An export has pseudonyms for user ids
    role: exporter
    markings: chatbot-logs
    record: *message
    expect:
      fields: {uid: pseudonymize}
      hides: u-81f3a9

  - name: A reader must hold all of a store's markings
    role: exporter
    markings: [chatbot-logs, payroll]
    record: *message
    expect: {access: none}

  - name: The role that is granted user ids gets them
    role: identified-exporter
    purpose: Support case 4711
    record: *message
    expect:
      shows: u-81f3a9
      hides: marisol.q@example.com

  - name: But only for a stated purpose
    role: identified-exporter
    record: *message
    expect: {access: partial, hides: u-81f3a9}
