version: 1
name: generic
description: Home-made logs that use the usual names for their fields.
fallback: true
records:
  envelope:
    when: ["[!trace_id][!id][!prompt][!messages][!user_id][{records,events,logs,traces,spans,data,results,items,rows,feedback}.0.{trace_id,prompt,messages,user_id,uid,request_id,run_id}]"]
    envelope: true
    holds:
      "{records,events,logs,traces,spans,data,results,items,rows,feedback}.*": [feedback, feedback_by_id, record]
    fields: {count: ["{count,total,page}"]}

  # A rating on a row that also has a prompt or an answer belongs to a step of the trace, below.
  feedback:
    when:
      - "[{trace_id,trace.id,run_id,request_id,message_id,response_id,completion_id,span_id,log_id,interaction_id,session_id,conversation_id,thread_id,chat_id}][{rating,feedback,user_feedback,user_rating,feedback_type,feedback_text,thumbs,thumbs_up,thumbs_down,vote,stars,liked,helpful,is_positive,score,comment}][!prompt][!messages][!input][!response][!output][!completion][!question][!answer][!query][!content][!user_message]"
      - "[{trace_id,run_id,request_id,message_id,session_id,conversation_id}][{event,event_type,event_name,evt,action,type}=*feedback*|*rating*|thumbs*|vote][!prompt][!messages][!input][!response][!output]"
    remark: true
    extends: described
    fields:
      rating: [value]
      feedback_text: ["{message,text,reason,note,notes,correction}"]
    facts:
      trace: [trace_id, trace.id]
      target: ["{,data.,properties.,payload.,metadata.}{run_id,request_id,message_id,response_id,completion_id,span_id,log_id,interaction_id}"]
      feedback: "**"
      judge: ["[{source,annotator_kind}=llm|code|llm_judge|judge|eval|auto|automatic]"]
      author: ["{uid,user_id,user,user.id,user_email,email,author,reviewer}"]

  # With no other id on the row, `id` can only name what is judged.
  feedback_by_id:
    when: ["[id][{rating,feedback,user_feedback,thumbs,thumbs_up}][!prompt][!messages][!input][!response][!output][!completion][!question][!answer][!query][!content][!user_message]"]
    remark: true
    extends: feedback
    facts: {target: id}

  record:
    when:
      - "[{trace_id,trace.id,prompt,messages,completion}]"
      - "[{session_id,conversation_id,thread_id,run_id}][{timestamp,@timestamp,time,ts,created_at,date,datetime,start_time,asctime}]"
      - "[{uid,user_id,user,request_id}][{timestamp,@timestamp,time,ts,created_at,date,datetime,start_time,asctime}][{model,model_name,usage,tokens,prompt_tokens,total_tokens,tool,tool_name,agent,span_id,event,level,message,msg,text,inputs,outputs}]"
      - "[{uid,user_id,user,timestamp,time,ts,created_at,model}][{input,question,query,response,output,answer,content,user_message}]"
      - "[{data,extra,payload,fields,properties,json_payload,record.extra,request}.{trace_id,prompt,messages}]"
    extends: described
    facts:
      trace: [trace_id, trace.id, "{data,extra,payload,fields,properties,json_payload,record.extra,metadata,context}.trace_id", run_id, request_id, interaction_id]
      alias: ["{run_id,request_id,message_id,response_id,completion_id,span_id,log_id,interaction_id,id,response.id}"]
      target: ["{,data.,properties.,payload.,metadata.}{request_id,message_id,response_id,completion_id,log_id,interaction_id,run_id}"]
      # Nothing says who gave a score on a step, so it counts as a person's.
      feedback:
        - "{rating,feedback,user_feedback,user_rating,feedback_text,thumbs,thumbs_up,thumbs_down,vote,stars,liked,helpful,score}"
        - "{data,extra,payload,fields,properties,json_payload,record.extra,metadata,messages.*}.{rating,feedback,user_feedback}"
        - "{feedback_{score,comment,rating,value,type},thumb,*_rating,rating_value}"
        - "{event,event_type,event_name,evt,action,type}[=*feedback*|rating|rated|*_rating|thumbs*|*.thumbs*|vote|upvote|downvote]"
      author: ["feedback.{user_id,author,reviewer}"]
    # A counter is no trace id: another file may count the same numbers.
    cuts: {trace: {"{message_id,log_id,id}": '^((?=.*[A-Za-z]).{16,})$'}}

  # An invoice or an account has an id and a date too.
  bare_record:
    when: ["[{uid,user_id,user,request_id}][{timestamp,@timestamp,time,ts,created_at,date,datetime,start_time,asctime}]"]
    tentative: true
    extends: record

  emptied_envelope:
    when: ["[{records,events,logs,traces,spans,data,results,items,rows,feedback,runs,post,patch}=]"]
    envelope: true
    extends: envelope

  described:
    extends: [said, database_row]
    embeds: {"{data,extra,payload,fields,properties,json_payload,record.extra,request}": said}
    fields:
      trace: ["{message_id,response_id,completion_id,log_id,interaction_id,id}"]
      time: ["{timestamp,@timestamp,time,ts,date,datetime,asctime,created,created_at,updated_at,start_time,end_time,started_at,ended_at,record.time.timestamp}", "{logged,modified,completed,finished}_at"]
      operational:
        - "{event,event_name,event_type,type,kind,level,levelname,severity,status,role,finish_reason,error_type,error_code,success}"
        - "{provider,version,environment,env,service}"
        - "{agent_id,tenant,tenant_id,org_id,tool_call_id}"
        - "{messages.*.{role,tool_call_id},choices.*.{finish_reason,message.role}}"
      label: ["{span_name,operation,tool,tool_name,agent,agent_name,tags,logger}"]
      rating: ["{,feedback.}{rating,user_rating,score,thumbs,thumbs_up,thumbs_down,vote,stars,liked,helpful,is_positive,category}", "{feedback,user_feedback,feedback_type}"]
    facts:
      time:
        - "{timestamp,@timestamp,ts,datetime,asctime,created,created_at,updated_at,start_time,end_time,started_at,ended_at,record.time.timestamp}"
        - "{{logged,modified,completed,finished,last_message,last_active,last_activity}_at,messages.*.{timestamp,created_at}}"
        # Beside a date or a timestamp, `time` may be a time of day or a duration.
        - "{[!timestamp][!ts][!date],[time=????-??-??*]}.time"
        - "[!timestamp][!ts][!time=????-??-??*].date"
      agent: ["{agent_id,agent,agent_name}"]
      tenant: ["{tenant_id,tenant,org_id}"]
      evaluation: ["{kind,run_kind,run_type}[=eval*]", "{is_eval,is_evaluation}[=true|1]"]
      memory: ["{memory,in_memory}[=true|1]"]
      rating: ["{,feedback.}{rating,thumbs_up,vote,stars}"]
      span: [span_id, span.id]
      parent: [parent_span_id, parent_id]
      name: ["{span_name,event,event_name,operation}"]
      tool: [tool_name, tool]
      duration_ms: [duration_ms, latency_ms]
      failed: ["error[!=false]", "status[=error|failed|failure]"]
      token_count: token_count
      token_text: content

  # What a logging library may put at the top, or under a key of its own.
  said:
    fields:
      trace: ["{trace_id,trace.id,span_id,span.id,parent_id,parent_span_id,run_id,request_id}"]
      session: ["{,metadata.}{session_id,conversation_id,thread_id,chat_id}", "{session,session.id}"]
      user:
        - "{,metadata.}{uid,user_id,user_email,customer_id,end_user_id}"
        - "{user,user_name,email,author,reviewer,ip,ip_address,client_ip}"
        - feedback.{user_id,author,reviewer}
      operational: ["{model,model_name,response.model}", "error[=true|false]"]
      count:
        - "{duration*,latency*,elapsed*,*_tokens,tokens,token_count,cost,cost_usd,temperature,top_p,status_code}"
        - "{,response.}usage.**"
      prompt: ["{prompt,input,inputs,question,query,user_message,message,msg,content,text,request}", "messages{,.*.content}"]
      system_prompt: ["{system,system_prompt,instructions,tools}", metadata.system_prompt, "{messages,input,inputs}.*[role=system|developer].content"]
      response: ["{response,completion,output,outputs,answer,choices,assistant_message,bot_response,reply}", "messages.*[role=assistant].content"]
      label: ["{,messages.*.,choices.*.message.}tool_calls.*.function.name"]
      tool_input: ["{tool_input,tool_args,arguments,tool_calls}", "{,messages.*.}tool_calls{,.*.function.arguments}"]
      tool_output: ["{tool_output,tool_result,result}", "messages.*[role=tool].content"]
      context: ["{context,documents,sources}"]
      variables: [variables]
      error: ["{error,error_message,exception,stacktrace,traceback}"]
      feedback_text: ["{comment,feedback_text}", "feedback.{comment,message,text}"]
      media: ["{embedding,embeddings,image,images,audio,attachments}"]
      secret: ["{api_key,authorization,password,secret,token,access_token,headers,cookie}"]
    facts:
      session: ["{,metadata.}{session_id,conversation_id,thread_id,chat_id}", "{session,session.id}"]
      subject: ["{,metadata.}{uid,user_id,end_user_id,customer_id,user_email}", "context.{uid,user_id}", "{user,user.id,user.email,email}"]
      model: [model, model_name]

  # What the reader of SQLite files adds to each row. None of it is written to an export.
  database_row:
    fields:
      operational: ["@table"]
      trace: ["@joined.*.{trace_id,span_id}"]
      session: ["@joined.*.session_id"]
      user: ["@joined.*.{email,username,user_id}"]
    facts:
      trace: "@joined.*.trace_id"
      session: "@joined.*.session_id"
      author: "@joined.*.email"
