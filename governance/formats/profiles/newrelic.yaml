version: 1
name: newrelic
description: New Relic AI monitoring events and feedback, flat or in any of their envelopes.
zoneless_times: utc
records:
  query_result:
    when: ["[data.actor.account.nrql.results]", "[data.actor.nrql.results]"]
    envelope: true
    holds:
      data.actor.{account.,}nrql.results.*: [feedback, event, other_event]

  feedback:
    # Rows from `SELECT *` have no type, so they are told by their keys.
    when: ["[{eventType,type}=LlmFeedbackMessage][rating]", "[eventType=LlmFeedbackMessage]", "[ingest_source=python|ruby|node*|java|go|dotnet|.net|php][rating][!rating=]"]
    remark: true
    extends: verdict
  event:
    when: ["[eventType=Llm*]", "[type=Llm*][trace_id]", "[ingest_source=python|ruby|node*|java|go|dotnet|.net|php]"]
    extends: step
  other_event:
    nested: true
    when: ["[trace_id]", "[completion_id]"]
    extends: [step, verdict_if_rated]

  exported_feedback:
    when: ["[attributes.eventType=LlmFeedbackMessage]", "[attributes.ingest_source][attributes.rating]"]
    remark: true
    embeds: {attributes: verdict}
  exported_event:
    when: ["[attributes.eventType=Llm*]", "[attributes.ingest_source]"]
    embeds: {attributes: step}

  feedback_pair:
    header: [type, timestamp]
    when: "[type=LlmFeedbackMessage]"
    remark: true
    embeds: {"*": verdict}
  event_pair:
    header: [type, timestamp]
    when: "[type=Llm*]"
    embeds: {"*": step}

  common:
    fields:
      time: timestamp
      trace: ["{trace_id,span_id,trace.id,span.id}"]
      operational: ["{id,eventType,type,ingest_source,vendor,accountId,appId,entityGuid}"]
      label: ["{appName,entity.name}"]
      user: ["llm.{user_id,user,user_email,user_name,customer_id}", "{enduser.id,user,user_id,user_email}"]
      session: ["{llm.,}{conversation_id,session_id,thread_id}"]
      context: [newrelic.ext]
    facts:
      trace: [trace_id, trace.id]
      time: timestamp
      session: ["{llm.,}{conversation_id,session_id,thread_id}"]
      tenant: accountId
      span: span_id
      alias: [span_id, request_id, completion_id]

  step:
    extends: common
    fields:
      operational:
        - "{request_id,completion_id,search_id,run_id,role,is_response,virtual_llm,error}"
        - "{request,response}.model"
        - "{response.choices.finish_reason,error.code,http.statusCode}"
        - response.headers.{llmVersion,ratelimit*}
      label: ["{name,agent_name}"]
      count:
        - "{duration,sequence,token_count,time_to_first_token}"
        - request.{temperature,max_tokens,k}
        - response.{number_of_messages,number_of_documents,usage.**}
      prompt: ["{content,input,request.query}"]
      response: ["[is_response=true].content", "[role=assistant].content"]
      system_prompt: ["[role=system|developer].content"]
      tool_input: ["[run_id].input"]
      tool_output: [output, "[role=tool].content"]
      context: [page_content]
      variables: ["{metadata,tags}"]
      error: ["error.{message,param}", "error[!=true|false]"]
    facts:
      subject: ["llm.{user_id,user,user_email}", "{enduser.id,user_id}"]
      agent: [agent_name, "[{eventType,type}=LlmAgent].name", appName]
      name: [name, eventType, type]
      tool: "[run_id].name"
      duration_ms: duration
      failed: "error[=true]"
      model: [response.model, request.model]
      token_count: token_count
      token_text: [content, "[!run_id].input"]

  verdict:
    extends: [common, verdict_if_rated]
    facts:
      feedback: "**"  # the record itself, whatever it holds
      author: ["llm.{user_id,user,user_email}", "{enduser.id,user,user_id,user_email}"]

  verdict_if_rated:
    fields:
      rating: [rating, category]
      feedback_text: [message]
    facts: {feedback: rating, rating: rating}
