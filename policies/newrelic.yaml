# New Relic AI monitoring with content recording off, applied after the fact.
# `set_token_count_callback` fills in missing token counts before the text goes.
version: 1

roles:
  monitoring:
    description: Sees ratings, categories, token counts and timings, and no content.
    fields:
      operational: keep
      time: keep
      trace: keep
      session: pseudonymize
      user: pseudonymize
      content: redact
    paths:
      # A category of several words would otherwise count as feedback text.
      "{,*}[rating].category": keep

retention:
  ttl: 30d
