version: 1
name: otel
description: The attributes of the GenAI, OpenInference and OpenLLMetry conventions, for other profiles to embed.
records:
  event:
    embeds: {attributes: attributes}
    encodings: {key_values: attributes}
    fields:
      label: [name]
      context: ["name[=* * * *]"]  # some tracers name an event by its log message
      time: ["{timeUnixNano,timestamp,time}"]
      count: [droppedAttributesCount]

  attributes:
    extends: [general, gen_ai, openinference, openllmetry, langfuse]

  general:
    fields:
      user:
        - user.{id,email,name,full_name,hash}
        - "{enduser.id,enduser.pseudo.id,user_id,process.owner,kagent.user_id}"
        - "{client.address,http.client_ip}"
      session: ["session.{id,previous_id}", session_id]
      operational:
        - service.{name,namespace,version,instance.id}
        - telemetry.{sdk,distro}.{name,language,version}
        - deployment.environment{,.name}
        - "{error.type,exception.type,exception.escaped,event.name,os.type,tenant.id,tenant_id}"
        - http.{method,request.method,route,scheme,flavor}
        - "{url.scheme,network.protocol.version,rpc.system,rpc.service,rpc.method}"
        - db.{system,system.name,operation,operation.name}
        - code.function{,.name}
      count:
        - http.{,response.}status_code
        - http.{request,response}.body.size
        - "{server.port,code.line.number,code.lineno,rpc.grpc.status_code}"
      error: ["exception.{message,stacktrace}", error.message, code.stacktrace]
      secret: ["http.{request,response}.header.{authorization,cookie,set-cookie,*key,*token}"]
    facts:
      subject: ["user.{id,email}", "{enduser.id,enduser.pseudo.id,user_id,kagent.user_id}"]
      session: [gen_ai.conversation.id, session.id, session_id]
      tenant: [tenant.id, tenant_id]

  gen_ai:
    fields:
      user: [gen_ai.user]
      session: [gen_ai.conversation.id, gcp.vertex.agent.session_id]
      operational:
        - gen_ai.{operation.name,provider.name,system,output.type,data_source.id}
        - gen_ai.{request.model,response.id,response.model,response.finish_reasons}
        - gen_ai.{tool.type,tool.call.id,agent.id,agent.version}
        - gen_ai.{prompt,completion}.*.{role,finish_reason,tool_call_id,tool_calls.*.id}
      label: ["gen_ai.{tool,agent,prompt,evaluation}.name", "gen_ai.{prompt,completion}.*.tool_calls.*.name"]
      count:
        - gen_ai.usage.**
        - gen_ai.request.{temperature,top_p,top_k,max_tokens,seed,*_penalty,choice.count}
      rating: ["gen_ai.evaluation.score.{value,label}"]
      prompt: ["gen_ai.{input.messages,prompt,prompt.*.content}", gcp.vertex.agent.llm_request]
      system_prompt: ["gen_ai.{system_instructions,tool.definitions,tool.description,agent.description}"]
      response: ["gen_ai.{output,output.messages,completion,completion.*.content}", gcp.vertex.agent.llm_response]
      tool_input:
        - gen_ai.{tool.call,prompt.*.tool_calls.*,completion.*.tool_calls.*}.arguments
        - "{gen_ai.tool.args,gcp.vertex.agent.tool_call_args}"
      tool_output: [gen_ai.tool.call.result, gcp.vertex.agent.tool_response]
      context: ["gen_ai.retrieval.{query.text,documents}"]
      feedback_text: [gen_ai.evaluation.explanation]
      media: ["gen_ai.{input,output}.messages.*.parts.*[type=blob].content"]
    facts:
      subject: gen_ai.user
      agent: ["gen_ai.agent.{id,name}"]
      alias: gen_ai.response.id
      # Nothing says whether a person or a model gave this, so it counts as a person's.
      feedback: gen_ai.evaluation.name
      rating: ["gen_ai.evaluation.score.{value,label}"]
      tool: gen_ai.tool.name
      model: ["gen_ai.{response,request}.model"]

  openinference:
    embeds:
      "{,trace.,session.}{annotations.*.annotation,evaluations.*.evaluation}": annotation
    fields:
      operational:
        - openinference.span.kind
        - "{llm.{model_name,provider,system,finish_reason},embedding.model_name,reranker.model_name}"
        - "{input,output}.mime_type"
        - llm.{input,output}_messages.*.message.{role,tool_call_id,tool_calls.*.tool_call.id}
      label:
        - "{tool.name,agent.name,tag.tags}"
        - llm.{input,output}_messages.*.message.tool_calls.*.tool_call.function.name
      count: ["llm.{token_count,cost}.**", retrieval.documents.*.document.score, reranker.top_k]
      prompt:
        - "{input.value,llm.prompts,llm.prompt_template.template}"
        - llm.input_messages{,.*.message.content}
      response: ["{output.value,llm.choices,audio.transcript}", "llm.output_messages{,.*.message.content}"]
      system_prompt: ["{llm.tools,tool.description,tool.parameters,tool.json_schema}"]
      tool_input:
        - "[openinference.span.kind=tool].input.value"
        - llm.function_call
        - llm.{input,output}_messages.*.message.tool_calls.*.tool_call.function.arguments
      tool_output: ["[openinference.span.kind=tool].output.value"]
      context:
        - retrieval.documents{,.*.document.content}
        - "{reranker,embedding.embeddings.*.embedding.text}"
      variables: ["{metadata,llm.invocation_parameters,llm.prompt_template.variables}"]
      media:
        - "{audio.url,embedding.embeddings.*.embedding.vector}"
        - llm.{input,output}_messages.*.message.contents.*.message_content.image
    facts:
      agent: agent.name
      session_wide: ["session.{annotations.*.annotation,evaluations.*.evaluation}.name"]
      tool: tool.name
      model: llm.model_name

  annotation:
    fields:
      label: [name]
      rating: [score, label]
      operational: [annotator_kind]
      user: [identifier]
      feedback_text: [explanation, metadata]
    facts:
      feedback: name
      judge: "annotator_kind[=llm|code]"
      rating: [score, label]

  openllmetry:
    fields:
      user: ["traceloop.association.properties.{user_id,customer_id,user_email,user_name}", llm.user]
      session: ["traceloop.association.properties.{session_id,thread_id,conversation_id}"]
      operational: ["{traceloop.span.kind,llm.request.type,llm.is_streaming,llm.request.reasoning_effort}"]
      label: ["traceloop.{workflow.name,entity.name,entity.path}", llm.request.functions.*.name]
      count: [llm.usage.**]
      prompt: ["{traceloop.entity,gen_ai.task}.input"]
      response: ["{traceloop.entity,gen_ai.task}.output"]
      system_prompt: ["llm.request.functions.*.{description,parameters}"]
      tool_input: [mcp.request.argument]
      tool_output: [mcp.response.value]
      context: ["db.{query,search}.result"]
      variables: [traceloop.prompt.template_variables]
      secret: ["{llm,gen_ai}.headers"]
    facts:
      subject: ["traceloop.association.properties.{user_id,customer_id}", llm.user]
      session: ["traceloop.association.properties.{session_id,thread_id,conversation_id}"]

  langfuse:
    fields:
      user: [langfuse.user.id]
      session: [langfuse.session.id]
      operational:
        - langfuse.observation.{type,level,model.name,prompt.version}
        - langfuse.{environment,release,version,trace.public,internal.as_root,internal.is_app_root}
      label: ["langfuse.{trace.name,trace.tags,observation.prompt.name}"]
      count: ["langfuse.observation.{usage,cost}_details.*"]
      time: [langfuse.observation.completion_start_time]
      prompt: ["langfuse.{trace,observation}.input"]
      response: ["langfuse.{trace,observation}.output"]
      variables: ["langfuse.{trace.metadata,observation.metadata,observation.model.parameters}"]
      error: [langfuse.observation.status_message]
    facts:
      subject: langfuse.user.id
      session: langfuse.session.id
      model: langfuse.observation.model.name
