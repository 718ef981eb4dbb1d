version: 1
name: langsmith
description: LangSmith runs and feedback, from the API, bulk exports and the SDKs' uploads.
zoneless_times: utc
records:
  batch:
    when:
      - "[{post,patch,runs}.0.{dotted_order,run_type}][!trace_id][!id]"
      - "[post=][patch=]"
      - "[runs=][cursors]"
    envelope: true
    holds: {"{post,patch,runs}.*": listed_run}

  feedback:
    when:
      - "[key][{feedback_source,feedback_thread_id}]"
      - "[key][id][{run_id,trace_id}][created_at][modified_at]"
    remark: true
    fields:
      trace: ["{id,run_id,trace_id}"]
      time: ["{created_at,modified_at,start_time}"]
      session: [feedback_thread_id]
      user: ["feedback_source.{user_id,user_name}"]
      operational: ["{session_id,feedback_group_id,comparative_experiment_id,feedback_source.type}"]
      label: [key]
      rating: [score, value]
      feedback_text: ["{comment,correction,extra,feedback_source.metadata}"]
    facts:
      trace: trace_id
      time: ["{created,modified}_at"]
      session: feedback_thread_id
      session_wide: feedback_thread_id
      target: run_id
      feedback: "**"
      judge: "feedback_source.type[=model|auto_eval|evaluator]"
      author: ["feedback_source.{user_id,user_name}"]
      span: run_id
      name: key
      rating: [score, value]

  listed_run: {extends: run}

  run:
    when:
      - "[dotted_order]"
      - "[run_type][id][start_time][{inputs,outputs}][{extra,serialized,session_name,parent_run_id,child_runs,app_path}]"
      - "[operation=post|patch][id][{inputs,outputs}]"
    holds: {child_runs.*: listed_run}
    fields:
      trace: ["{id,trace_id,parent_run_id,dotted_order,reference_example_id}", "{parent,child,direct_child}_run_ids"]
      time: ["{start_time,end_time,first_token_time,events.*.time,trace_first_received_at}"]
      session: [thread_id, "extra.metadata.{thread_id,session_id,conversation_id}"]
      user: ["extra.metadata.{user_id,user,user_email,user_name,customer_id}"]
      operational:
        # `session_id` is the project, not a conversation.
        - "{operation,run_type,status,session_id,tenant_id,manifest_id,app_path,in_dataset,is_root,trace_tier}"
        - extra.runtime.{sdk,library,runtime,platform,py_implementation,*_version}
        - extra.metadata.{ls_provider,ls_model_name,ls_model_type,ls_method}
        - extra.invocation_params.{model,model_name}
      label: ["{name,tags,session_name,events.*.name,extra.metadata.langgraph_node}"]
      count:
        - "{prompt,completion,total}_{tokens,cost}"
        - "{prompt,completion}_{token,cost}_details{,.*}"
        - "{execution_order,extra.metadata.ls_temperature,extra.metadata.langgraph_step}"
        - feedback_stats.*.{n,avg,stdev,errors}
      prompt: ["inputs{,_preview}"]
      response: ["outputs{,_preview}", events.*.kwargs]
      tool_input: ["[run_type=tool].inputs"]
      tool_output: ["[run_type=tool].outputs"]
      context: ["[run_type=retriever].outputs"]
      system_prompt: [serialized]
      variables: ["extra.{metadata,invocation_params}"]
      error: [error]
      feedback_text: [feedback_stats]
      media: ["{attachments,s3_urls,inputs_s3_urls,outputs_s3_urls}"]
      secret: [share_token]
    facts:
      trace: trace_id
      time: ["{start,end}_time"]
      session: [thread_id, "extra.metadata.{thread_id,session_id,conversation_id}"]
      subject: ["extra.metadata.{user_id,user,user_email,customer_id}"]
      agent: [session_name, session_id]
      tenant: tenant_id
      evaluation: reference_example_id
      alias: id
      # The statistics do not say who gave the feedback, so it counts as a person's.
      feedback: feedback_stats.*
      memory: "in_dataset[=true|1]"
      span: id
      parent: parent_run_id
      name: name
      tool: "[run_type=tool].name"
      failed: [error, "status[=error]"]
      model: [extra.metadata.ls_model_name, "extra.invocation_params.{model,model_name}"]
    cuts:
      trace:
        dotted_order: '^\d{8}T\d+Z([^.]+)'
        "[!parent_run_id][!dotted_order][run_type].id": (.+)
      time: {"[!start_time].dotted_order": '(\d{8}T\d{6})\d*Z[^.]+$'}
      alias: {"[!id].dotted_order": 'Z([^.]+)$'}
