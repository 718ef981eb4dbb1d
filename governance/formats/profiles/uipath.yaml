version: 1
name: uipath
description: UiPath agent spans, with their feedback and escalation memory.
zoneless_times: local  # the Python SDK writes the machine's local time
records:
  listing:
    when:
      - "[Code=Trace*|*Feedback*][Data]"
      - "[Data.TraceId][Data.{SpanType,isPositive}]"
      - "[Spans.TraceId][Spans.SpanType][!trace_id]"
      - "[Result][Data=]"
    envelope: true
    holds:
      "{Data,Spans}.*": [feedback, span, partial_span]
      Data[TraceId][Id][!SpanType]: [feedback]
    fields: {operational: [Result, Code]}

  feedback:
    when: ["[traceId][isPositive]"]
    remark: true
    embeds: {spanAttributes: attributes}
    fields:
      trace: ["{traceId,spanId}"]
      time: ["{created,updated}{At,Time}"]
      operational: ["{id,agentId,agentVersion,folderKey,status,isPositive}", "feedbackCategories.*.{id,isDefault,isPositive,isNegative}"]
      label: [feedbackCategories.*.category]
      user: ["{userEmail,userId,userName}"]
      feedback_text: [comment, metadata]
    facts:
      trace: traceId
      span: spanId
      time: ["{created,updated}{At,Time}"]
      feedback: "**"  # the record itself: dismissed feedback also keeps its trace
      rating: isPositive
      author: ["{userEmail,userId}"]

  span:
    when: ["[TraceId][SpanType][!timestamp][!user_id][!prompt][!messages][!input][!rating]"]
    embeds: {Attributes: attributes}
    fields:
      trace: ["{TraceId,Id,SpanId,ParentId}"]
      time: ["{StartTime,EndTime,CreatedAt,UpdatedAt,ExpiryTimeUtc}"]
      label: [Name]
      operational:
        - "{Status,Source,ExecutionType,VerbosityLevel,SpanType,PermissionStatus}"
        - "{OrganizationId,TenantId,FolderKey,ProcessKey,JobKey,ReferenceId,ReferenceVersion,AgentVersion}"
        - Attachments.*.{Id,MimeType,Provider,Direction}
        - Context{,.*Id,.*Key}
      media: [Attachments.*.FileName]
    facts:
      trace: TraceId
      time: [StartTime, EndTime]  # CreatedAt and UpdatedAt may be local times marked as UTC
      tenant: TenantId
      agent: [Attributes.agentId, ReferenceId, Attributes.agentName]
      evaluation: ["SpanType[=eval*]", "Attributes.{eval_set_run_id,evalRunId,eval_id}"]
      span: [Id, SpanId]
      alias: [Id, SpanId]
      parent: ParentId
      name: Name
      failed: "Status[=2|error]"

  partial_span:
    nested: true
    when: ["[SpanType]"]
    extends: span

  memory:
    when: ["[traceId][spanId][answer][attributes]"]
    remark: true
    fields:
      trace: ["{traceId,spanId}"]
      user: [userId]
      feedback_text: [answer]
      context: [attributes]
    facts: {trace: traceId, span: spanId, memory: "**", author: userId}

  memory_hit:
    when: ["[memoryItemId]"]
    remark: true
    embeds: {span: span}
    fields:
      operational: [memoryItemId]
      count: ["*score"]
      trace: ["{,feedback.}{traceId,spanId}"]
      user: ["feedback.{userEmail,userId}"]
      context: [fields]
      feedback_text: [feedback.comment]
    facts: {trace: ["{,feedback.}traceId"], memory: "**", author: ["feedback.{userEmail,userId}"]}

  attributes:
    extends: otel.attributes
    embeds: {events.*: otel.event}
    fields:
      user: [userId]
      operational:
        - "{model,type,spanType,status,toolType,callId,agentId,elementId}"
        - "{runId,instanceId,elementRunId}"
      label: [toolName, agentName]
      count: [usage.**, settings.**]
      prompt: [input, userPrompt]
      system_prompt: [systemPrompt]
      response: [output]
      tool_input: [arguments, toolCalls, "[type=toolCall].input"]
      tool_output: [result, "[type=toolCall].output"]
      error: [error, Exception]
      variables: [Private, Public]
      feedback_text: [comment]
    facts: {subject: userId, tool: toolName, model: model}
