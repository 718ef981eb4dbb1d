# UiPath's permissions on agent traces, as roles. Give both with --role Logs.View --role Jobs.View.
#
#   Logs.View   Jobs.View   sees
#   yes         yes         every attribute
#   yes         no          every attribute
#   no          yes         a few, such as name and type
#   no          no          nothing
version: 1

roles:
  Logs.View:
    description: Sees every attribute.
    fields:
      operational: keep
      time: keep
      trace: keep
      session: keep
      user: keep
      content: keep
      media: keep
      secret: keep
      unclassified: keep

  Jobs.View:
    description: Sees which steps ran, when, and how they ended.
    paths:
      "{Name,SpanType,Status}": keep
      "{TraceId,Id,ParentId,StartTime,EndTime}": keep
      "{Attributes,Attachments}": drop   # not even their outline

  no-permission:
    description: Has neither permission, and sees nothing.

  restricted-insights:
    description: For analytics. All that is not the platform's own metadata is stripped.
    fields:
      operational: keep
      time: keep
      trace: keep

retention:
  ttl: 30d                        # the tenant's TTL, in days
  enforce: true                   # its switch; false deletes nothing
  keep_when: [feedback, memory]   # on any span, either keeps the whole trace
  # overrides:                    # where one store holds several tenants
  #   - {tenant: 6f1c2a90-0000-4000-8000-000000000001, ttl: 90d}
