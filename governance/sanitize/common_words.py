"""Words too ordinary to be hidden everywhere because they were once taken for someone's."""

GRAMMAR = frozenset(
    """a am an and are as at be but by can da de del der di do el for go has he hi i if in is it la
    le may me my no not of on or so the to up us van von was we will you""".split()  # noqa: SIM905
)
"""Even as a certain name, these are hidden only where they have a capital."""

NOT_A_NAME = frozenset(
    """mr mrs ms miss mx dr prof sir jr sr ii iii null none nil unknown undefined n/a na string
    true false redacted name""".split()  # noqa: SIM905
)
"""Titles, and what stands in a field that was left empty."""

COMMON = GRAMMAR | NOT_A_NAME | frozenset(
    """account admin agent anon anonymous api app april art assistant august auto autumn baker bank
    bell best bill black blue book bot brook brown bush case chance chase chat child city clay
    client code cook cross customer data dawn day dean dear default demo dev drew earl east email
    error example faith field first fox frank free function gene good grace grant gray great green
    grey guest guy hall hello hill home hope house human hunt hunter ivy jack job joy judge june
    key king knight lady lane last law light list little local long lord love main major manager
    mark marsh mason master max message miles model moon new next north page park password pat
    penny person price prince public queen ray read red rich river rob rock root rose ruby sample
    secret self server service session short sky small snow south spring staff star stone street
    strong sue summer sun support system team test text thanks time token tool type user value
    wall ward waters west white winter wise wolf wood woods worker world young""".split()  # noqa: SIM905
)  # fmt: skip

VERDICTS = frozenset(
    """bad correct dislike down excellent fair fail good great helpful incorrect like negative
    neutral no ok pass poor positive unhelpful up wrong yes""".split()  # noqa: SIM905
)
"""Ratings that are plainly no one's name."""

SHARED_MAILBOXES = frozenset(
    """alerts billing contact help info jobs mail marketing noreply office orders post sales search
    security""".split()  # noqa: SIM905
)
"""Before an `@`, these name nobody."""

SOFTWARE = frozenset(
    """actions admin administrator agent airflow amazon analytics ansible anthropic apache api
    app argocd auth automation aws azure backend backup basic batch bedrock bot build builder
    celery chatbot ci clickhouse cloud cloudflare cohere compute cron daemon data database
    databricks datadog db dependabot deploy deployer dev development docker elastic
    elasticsearch engineering enterprise etl facebook free frontend gateway gcp github gitlab
    google grafana huggingface importer indexer infra ingest internal job kubernetes lambda
    langchain langfuse langgraph langsmith litellm llamaindex llm mariadb microsoft
    migration minio mistralai mongo mongodb monitor monitoring mysql netflix nginx nobody
    nvidia ollama openai openrouter ops oracle payment payments pipeline platform postgres
    postgresql premium prod production prometheus proxy pytorch qa rabbitmq redis renovate
    root runner salesforce sandbox scheduler server service shopify slack snowflake sqlite
    staging standard stripe support svc sync system tensorflow terraform test testing trial
    twilio ubuntu vercel web webhook worker workflow www zendesk
    """.split()  # noqa: SIM905
)
"""What programs, vendors, plans and environments are called. Usual names of people are left out."""

IN_FILE_NAMES = frozenset(
    """agent agents api app archive backup batch chat chatbot chats csv data day dev dump event
    events export exports feedback json jsonl log logs new old part prod raw run runs scores
    session sessions span spans staging stdin test trace traces user users""".split()  # noqa: SIM905
)
"""A file whose name has only these needs no look from the tagger."""

OF_A_USER = frozenset(
    """account active address admin age anonymous at attributes avatar birth city code company
    country created currency custom date department device display email employee enabled
    external family features first flags full gender geo given group groups id ip is job kind
    lang language last level locale location login metadata name number org organization
    permissions phone plan preferences preferred profile properties provider region role roles
    scopes seen segment settings since state status sub subscription tags team tenant theme
    tier time timezone title traits type tz uid updated url user username uuid verified
    workspace zone
    """.split()  # noqa: SIM905
)
"""The words in the usual keys of an object that describes a user."""
