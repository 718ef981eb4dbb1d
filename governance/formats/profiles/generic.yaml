version: 1
name: generic
description: Home-made logs that use the usual names for their fields.
fallback: true
records:
  envelope:
    when: ["[!trace_id][!id][{records,events,logs,traces,spans,data,results,items,rows}.{trace_id,prompt,messages,user_id,uid}]"]
    envelope: true
    holds:
      "{records,events,logs,traces,spans,data,results,items,rows}.*": [feedback, record]
    fields: {count: ["{count,total,page}"]}

  # A rating on a row that also has a prompt or an answer belongs to a step of the trace, below.
  feedback:
    when:
      - "[{trace_id,run_id,request_id,session_id,conversation_id,thread_id}][{rating,feedback,thumbs_up,vote,score}][!prompt][!messages][!input][!response][!output][!completion][!question][!answer][!query][!content]"
    remark: true
    extends: record
    fields:
      feedback_text: ["{message,text,reason}"]
    facts:
      feedback: score
      author: ["{uid,user_id,user,user.id,user_email,email,author,reviewer}"]

  record:
    when:
      - "[{trace_id,trace.id,prompt,messages,completion}]"
      - "[{uid,user_id,user,session_id,conversation_id,thread_id,run_id,request_id}][{timestamp,@timestamp,time,ts,created_at,date,datetime,start_time}]"
      - "[{uid,user_id,user,timestamp,time,ts,created_at,model}][{input,question,query,response,output,answer,content}]"
    fields:
      trace: ["{trace_id,trace.id,span_id,span.id,parent_id,parent_span_id,run_id,request_id,id}"]
      time: ["{timestamp,@timestamp,time,ts,date,datetime,created,created_at,updated_at,start_time,end_time,started_at,ended_at}"]
      session: ["{,metadata.}{session_id,conversation_id,thread_id,chat_id}", "{session,session.id}"]
      user:
        - "{,metadata.}{uid,user_id,user_email,customer_id,end_user_id}"
        - "{user,user_name,email,author,reviewer,ip,ip_address,client_ip}"
      operational:
        - "{event,event_name,event_type,type,kind,level,status,role,finish_reason,error_type,error_code,success}"
        - "{model,model_name,provider,version,environment,env,service}"
        - "{agent_id,tenant,tenant_id,org_id,tool_call_id}"
        - "{messages.*.{role,tool_call_id},choices.*.{finish_reason,message.role}}"
      label: ["{span_name,operation,tool,tool_name,agent,agent_name,tags,logger}"]
      count:
        - "{duration*,latency*,elapsed*,*_tokens,tokens,token_count,cost,cost_usd,temperature,top_p,status_code}"
        - usage.**
      rating: ["{,feedback.}{rating,score,thumbs_up,vote,category}", feedback]
      prompt: ["{prompt,input,inputs,question,query,user_message,message,content,text,request}", "messages{,.*.content}"]
      system_prompt: ["{system,system_prompt,instructions,tools}", "messages.*[role=system|developer].content"]
      response: ["{response,completion,output,outputs,answer,choices}", "messages.*[role=assistant].content"]
      tool_input: ["{tool_input,tool_args,arguments,tool_calls}", messages.*.tool_calls]
      tool_output: ["{tool_output,tool_result,result}", "messages.*[role=tool].content"]
      context: ["{context,documents,sources}"]
      variables: [variables]
      error: ["{error,error_message,exception,stacktrace,traceback}"]
      feedback_text: ["{comment,feedback_text}", "feedback.{comment,message,text}"]
      media: ["{embedding,embeddings,image,images,audio,attachments}"]
      secret: ["{api_key,authorization,password,secret,token,access_token,headers,cookie}"]
    facts:
      trace: [trace_id, trace.id, run_id, request_id]
      time: ["{timestamp,@timestamp,time,ts,datetime,created_at,start_time,end_time,started_at,ended_at}", "[!timestamp][!time][!ts].date"]
      session: ["{,metadata.}{session_id,conversation_id,thread_id,chat_id}", "{session,session.id}"]
      subject: ["{,metadata.}{uid,user_id,end_user_id,customer_id,user_email}", "{user,user.id,user.email,email}"]
      agent: ["{agent_id,agent,agent_name}"]
      tenant: ["{tenant_id,tenant,org_id}"]
      evaluation: ["{kind,run_kind,run_type}[=eval*]", "{is_eval,is_evaluation}[=true|1]"]
      feedback: ["{rating,feedback,user_feedback,thumbs_up,vote}"]
      judge: ["{source,annotator_kind}[=llm|code|llm_judge|judge|eval|auto|automatic]"]
      memory: ["{memory,in_memory}[=true|1]"]
      rating: ["{,feedback.}{rating,thumbs_up,vote}"]
      span: [span_id, span.id]
      parent: [parent_span_id, parent_id]
      name: ["{span_name,event,event_name,operation}"]
      tool: [tool_name, tool]
      duration_ms: [duration_ms, latency_ms]
      failed: ["error[!=false]", "status[=error|failed|failure]"]
      model: [model, model_name]
      token_count: token_count
      token_text: content
