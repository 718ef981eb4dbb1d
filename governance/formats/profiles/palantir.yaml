version: 1
name: palantir
description: Palantir Foundry log exports; AIP chatbot events, and the function and model logs beside them.
zoneless_times: utc
records:
  # A dataset row whose payload column holds the whole entry, as an object or as JSON text.
  row:
    when: ["[payload.traceId][payload.content.event_name]", "[payload.traceId][payload.owning_rid]"]
    embeds: {payload: entry}
    fields: {time: ["{time,timestamp}"], operational: [owning_rid]}

  # A row whose payload column holds the event, or whose columns are the event's own.
  flat_row:
    when: ["[traceId][payload.event_name]", "[traceId][event_name][payload.session_rid]"]
    extends: [entry, event]
    embeds: {payload: event}

  entry:
    when:
      - "[traceId][owning_rid]"
      - "[traceId][content.event_name]"
      - "[traceId][type=service.1|request.2|event.2|trace.1]"
      - "[traceId][time][unsafeParams]"
    embeds: {content: event}
    fields:
      time: time
      trace: ["{traceId,spanId,parentSpanId}"]
      user: [uid]
      session: [sid, session_rid]
      secret: [tokenId]
      operational: ["{owning_rid,orgId,type,level,origin}", "{,params.}{model,model_name,function_rid}"]
      label: [thread, "tags.*"]
      count: ["{,params.}{*_tokens,duration*}", "{,params.}usage.**"]
      context: [message]
      variables: [params, unsafeParams]
      error: [stacktrace]
    facts:
      trace: traceId
      time: time
      subject: uid
      session: session_rid
      agent: owning_rid
      tenant: orgId
      span: spanId
      alias: spanId
      parent: parentSpanId

  event:
    fields:
      operational:
        - event_name
        - payload.{agent_rid,agent_version,tool_name,tool_call_id,error_name}
        - payload.{result,response}.type
        - "{,payload.}{model,model_name,model_rid,function_rid,function_name,function_version,status}"
      count: ["{,payload.}{duration_milliseconds,*_tokens}", "{,payload.}{usage,token_usage}.**"]
      trace: ["payload.{node_id,parent_node_id}"]
      session: [payload.session_rid]
      user: [payload.caller_identifier]
      prompt: ["payload.{user_query,content}"]
      system_prompt: ["[event_name=system_chat_message].payload.content", payload.native_tools]
      response: ["[event_name=assistant_chat_message].payload.content", payload.response]
      context: ["payload.{contexts_from_profile,contexts_from_user_input}"]
      variables: [payload.application_variables, payload.result.success.variable_updates]
      tool_input: [payload.parsed_tool_input]
      # Naming `success` and `failure` keeps those keys when what is beneath them is redacted.
      tool_output: ["payload.result{,.success,.success.llm_value}"]
      error: [payload.result.failure]
    facts:
      session: payload.session_rid
      subject: payload.caller_identifier
      name: event_name
      tool: payload.tool_name
      duration_ms: payload.duration_milliseconds
      failed: [payload.result.failure, payload.error_name]
