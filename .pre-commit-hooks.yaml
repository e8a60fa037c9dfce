- id: tooltrust
  name: tooltrust check
  description: Find steering, hidden text and broken schemas in saved tool lists.
  entry: tooltrust check
  language: python
  # Names that end in tools.json or tools.yaml, except where another program gives them a meaning.
  files: |
    (?x)^
    (?!(.*/)?(
      dotnet-tools\.json$ | ([jt]sconfig|appsettings|(docker-)?compose)[._-][^/]*$
      | \.github/(workflows|ISSUE_TEMPLATE)/ | (locales?|i18n|translations)/ | roles/[^/]+/tasks/
    ))
    (.*[/._-])?tools\.(json|ya?ml)$
  require_serial: true
  # pre-commit runs `pip install .` with these, which are action/requirements.txt. Without
  # --no-deps, pip would also install all that a model needs, which tooltrust/cli/hook.py adds
  # when one is asked for.
  additional_dependencies: &offline
    - --no-deps
    - annotated-doc==0.0.7
    - annotated-types==0.8.0
    - anyio==4.16.0
    - attrs==26.1.0
    - cffi==2.1.1
    - click==8.5.1
    - colorama==0.4.6; sys_platform == 'win32'
    - cryptography==51.0.1
    - h11==0.16.0
    - httpcore2==2.18.2
    - httpx2==2.18.2
    - idna==3.22
    - jinja2==3.1.6
    - jsonschema==4.26.0
    - jsonschema-specifications==2025.9.1
    - markdown-it-py==4.4.0
    - markupsafe==3.0.4
    - mcp==2.4.1
    - mcp-types==2.4.1
    - mdurl==0.1.2
    - opentelemetry-api==1.46.2
    - pycparser==3.12
    - pydantic==2.14.4
    - pydantic-core==2.50.5
    - pygments==2.21.1
    - pyjwt==2.15.1
    - python-multipart==0.0.37
    - pywin32==312; sys_platform == 'win32'
    - pyyaml==6.0.5
    - referencing==0.37.0
    - rich==15.0.0
    - rpds-py==2026.9.1
    - shellingham==1.5.4
    - sse-starlette==4.0.1
    - starlette==1.11.2
    - tqdm==4.70.2
    - truststore==0.10.5
    - typer==0.29.5
    - typing-extensions==4.16.0
    - typing-inspection==0.4.5
    - uvicorn==0.58.0

- id: tooltrust-server
  name: tooltrust check (server)
  description: The same for a stdio server. Give its command in args, after "--".
  entry: tooltrust check
  language: python
  pass_filenames: false
  additional_dependencies: *offline

- id: tooltrust-skills
  name: tooltrust check (skills)
  description: The same for the front matter of skills and commands.
  entry: tooltrust check
  language: python
  files: (^|/)((?i:skill\.md)|\.claude/commands/.*\.md)$
  require_serial: true
  additional_dependencies: *offline
