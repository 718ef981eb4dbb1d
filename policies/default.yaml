# The default policy. `governance init` copies it for you to edit.
version: 1

# What `scrub` does with each type of finding.
findings:
  default: pseudonymize
  CREDIT_CARD: redact
  SECRET: redact

# A class that a role does not mention is dropped.
roles:
  external:
    description: For sharing outside. Content is gone, whether or not a detector finds anything in it.
    fields:
      operational: keep
      time: keep
      trace: keep
      session: pseudonymize
      user: pseudonymize
      content: redact

  analyst:
    description: Reads conversations, with the personal data that is found in them replaced.
    extends: external
    fields:
      content: scrub
      unclassified: scrub

  admin:
    description: Sees everything.
    reveal: true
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

retention:
  ttl: 30d                        # a trace goes when its newest record is this old
  enforce: true                   # false: nothing is deleted for its age
  keep_when: [feedback, memory]   # add `score` to let automatic judges keep a trace too
