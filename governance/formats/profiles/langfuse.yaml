version: 1
name: langfuse
description: Langfuse traces, observations and scores, from downloads, the API, table exports and blob storage.
zoneless_times: utc
records:
  download:
    when: ["[trace.id][observations]", "[observations.0.traceId][!id]"]
    envelope: true
    holds: {trace: inline_trace, observations.*: inline_observation, scores.*: inline_score}

  page:
    when: ["[meta.totalItems][data=]", "[meta.totalItems][data.0.{htmlPath,dataType,parentObservationId,usageDetails}]", "[data.0.projectId][data.0.{bookmarked,startTime,dataType}][!id]"]
    envelope: true
    holds: {data.*: [score, observation, trace]}
    fields: {count: ["meta.{page,limit,totalItems,totalPages}"]}

  score:
    when:
      - "[source=annotation|eval|api][dataType=numeric|categorical|boolean|text|correction]"
      - "[source=annotation|eval|api][id][name][{value,stringValue}][{projectId,observationId,environment}]"
    remark: true
    extends: common
    fields:
      trace: ["{observationId,executionTraceId}"]
      operational: ["{source,dataType,configId,queueId,datasetRunId}"]
      rating: [value, "[dataType=categorical|boolean].stringValue"]
      user: ["{authorUserId,authorUserName}"]
      feedback_text: ["{comment,stringValue,longStringValue}"]
    facts:
      trace: traceId
      time: ["{timestamp,createdAt,updatedAt}"]
      feedback: "**"
      judge: "source[=eval]"  # end users' votes come through the API, so `API` is a person's
      target: observationId
      author: ["{authorUserId,authorUserName}"]
      span: observationId
      rating: ["[!dataType=categorical|text|correction].value"]

  # Inside a trace or a download, their place says what they are.
  inline_score: {extends: score, remark: true}
  inline_observation: {extends: observation}
  inline_trace: {extends: trace}

  observation:
    when:
      - "[id][traceId][startTime][type][level=debug|default|warning|error][{projectId,parentObservationId,providedModelName,usageDetails,environment}]"
      - "[id][traceId][startTime][type][{parentObservationId,providedModelName,usageDetails}]"
      - "[id][traceId][startTime][type=generation|span|event][level=default]"
    extends: step
    score_columns: true
    fields:
      trace: [parentObservationId]
      time: ["{startTime,endTime,completionStartTime}"]
      operational:
        - "{type,level,model,providedModelName,internalModel,internalModelId,modelId,unit,usage.unit}"
        - "{promptId,promptVersion,usagePricingTierId,usagePricingTierName}"
      label: [promptName, toolCallNames]
      count:
        - "{usage,usageDetails,providedUsageDetails,costDetails,providedCostDetails}{,.*}"
        - "{,calculated}{input,output,total,prompt,completion}{Tokens,Usage,Cost,Price}"
        - "{timeToFirstToken,tokensPerSecond}"
        - modelParameters.{temperature,top_p,max_tokens,*_penalty}
      system_prompt: [toolDefinitions]
      tool_input: [toolCalls, "[type=tool].input"]
      tool_output: ["[type=tool].output"]
      context: ["[type=retriever].output"]
      variables: [modelParameters]
      error: [statusMessage]
    facts:
      trace: traceId
      time: ["{start,end}Time"]
      agent: traceName
      alias: id
      span: id
      parent: parentObservationId
      tool: "[type=tool].name"
      failed: "level[=error]"
      model: [model, providedModelName]

  trace:
    when: ["[id][bookmarked][{timestamp,public}]", "[id][observations.traceId]", "[id][htmlPath]"]
    extends: step
    score_columns: true
    # The API lists a trace's observations and scores by their ids alone.
    holds: {"observations.*[id]": inline_observation}
    fields: {trace: ["observations.*[!id]"], operational: [htmlPath]}
    facts: {trace: id, time: [timestamp, "[!timestamp].observations.*.startTime"], agent: name}

  step:
    extends: common
    holds: {"{scores,corrections}.*[name]": inline_score}
    fields:
      operational: ["{release,version,public,bookmarked}"]
      trace: ["{scores,corrections}.*[!name]", comments.*.id]
      time: [comments.*.created_at]
      count: ["{latency,totalCost}"]
      user: ["comments.*.author_{email,user_id,name}"]
      prompt: [input]
      response: [output]
      feedback_text: [comments.*.content]
      # A table export has a column for each score. These are the usual names.
      rating: ["{*feedback*,*rating*,*score,thumbs*}"]
    facts:
      subject: userId
      feedback: ["{scores,corrections}.*[!name]", comments.*]
      author: comments.*.author_email
      evaluation: ["environment[=langfuse-*|sdk-experiment]"]

  common:
    fields:
      trace: ["{id,traceId}"]
      time: ["{timestamp,createdAt,updatedAt}"]
      user: [userId, "metadata.{,attributes.,resourceAttributes.}{user.id,user_id,user.email,process.owner}"]
      session: [sessionId, "metadata.{,attributes.}{session.id,session_id}"]
      operational: ["{projectId,environment}"]
      label: ["{name,traceName,tags,traceTags}"]
      variables: [metadata]
    facts: {session: sessionId, tenant: projectId, name: name}
