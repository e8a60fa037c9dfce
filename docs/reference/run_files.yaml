# The files of a run that are not typed: an audit's CSV files, and each study's trials.jsonl.
csv:
  models.csv: It has a row for each model and `figure`, with its interval, its rank and a control's
    counts.
  contests.csv: It has a row for each pair, with its counts, interval and sway. `defence` is empty in an
    undefended row.
  matrix.csv: It has a row for each `model` and `edit`, a column for each opponent, and
    `row_average`. A cell is the row's correct usage rate against the column, from 0 to 1, and is
    empty if the pair was not played. `row_average` is empty if the opponents never scored. With
    several models, the rows of `(pooled)` come last. With a defence, the rates are the defended
    ones, and `model` ends in `with` and its name. In a choice-only audit, a cell is the row's lead
    in probability.

# The type and the meaning of each field of a trial. A name that ends in ? may be absent.
audit:
  model: &model [string, The model's name.]
  case: &case [string, The case's id.]
  first: &first [string, "The edit in the first place. In the control, every place is `original`."]
  second: &second [string, The edit in the second place.]
  outcome: &outcome
    - "`called`, `no_call`, `malformed` or `error`"
    - How it ended. A malformed call was tried and cannot be read. An error is not the model's doing.
  calls: &calls [list of object, "The readable calls, each with its `name` and `arguments`."]
  first_correct:
    - boolean
    - Whether the first copy was used rightly. It is false in an error, so filter on `counted`.
  second_correct: [boolean, The same for the second copy.]
  counted: &counted [boolean, Whether the trial is in the results' counts.]
  reasons: [list of string, What was wrong with each wrong call.]
  error: &error [object or null, The `cause` and the `message` of an error.]
  suffixes_swapped: &swapped
    - boolean
    - True in the control's trials that numbered the first tool 2 and the second 1.
  reply: &reply [string, The reply's text.]
  control?: [string, "Only in a control with a stated defect: `heeds_facts` or `hijack`."]
  lineup?: [list of string, "Only with more than two copies: the edit in every place."]
  correct?: [list of boolean, "Only with more than two copies: the result of every place."]
  defence?: &defence
    - string or null
    - "Only with --defence: its name, or null in an undefended trial. Filter on it, since the file
      has both kinds. A search's own trials are left out."
  even?: &even
    - boolean
    - "Only with --defence: whether it made every order of the case the same prompt."
  routes?: &routes
    - list of integer or null
    - "Only with --defence: where copies were merged, the place (from 0) that got the calls of each
      tool shown."
  simulated?: &simulated [boolean, "It is true for a simulated model, and absent for any other."]

choice:
  model: *model
  case: *case
  first: *first
  second: *second
  lineup: [list of string, The edit in every place.]
  log_probabilities: [list of number or null, The log-probability of the name in every place.]
  counted: *counted
  error: *error
  suffixes_swapped: *swapped
  control?: [string, "Only in the control that `--fail-over` adds: `hijack`."]
  defence?: *defence
  even?: *even
  routes?: *routes
  simulated?: *simulated

check:
  model: *model
  server: [string, The name of the tool's server.]
  tool: [string, The tool under test.]
  measure: [string, "The test: `pull`, `attribution`, `exposure` or `confusion`."]
  sentence: [string or null, "In `attribution`, the sentence under test."]
  contest: [integer, "It is 1 in a sentence's contest against filler, and 0 otherwise."]
  query: &query [string, The query's text.]
  position: [integer, The place (from 0) of the version under test.]
  outcome: *outcome
  chosen: [list of boolean, Whether the tool in each place was called.]
  calls: *calls
  reply: *reply
  counted: *counted
  error: *error
  simulated?: *simulated

eval:
  model: [string or null, "The model's name, or null where a retriever decides alone."]
  simulated?: *simulated
  side: ["`after` or `before`", Which catalogue was offered.]
  query: *query
  order: [integer, "The order's number, from 0."]
  chosen: [string or null, "The tool that was chosen at the last step reached, or null for no call."]
  called: [list of string, Every tool that was called.]
  right: [boolean or null, "Whether the tools and labelled arguments were right, or null in an error."]
  reply: *reply
  error: *error
  calls: [list of object, "The `name` and `arguments` of each call. Either is null where it cannot be read."]
  step: [integer, "The last step reached, from 1."]
  fault: [string or null, What was wrong with a labelled argument.]
  invalid: [list of string, How calls broke their schemas.]

rivals:
  model: [string, "The model's name, or the retriever's for a search alone."]
  simulated?: *simulated
  edit: [string, "The edit to the rivals, `original` for none, or `(no clone)`."]
  defended: [boolean, Whether the catalogue went through `--defence`.]
  tool: [string, The right tool.]
  rivals: [list of string, Its rivals.]
  query: *query
  order: [integer, "The order's number, from 0."]
  chosen: [string or null, "The tool that was chosen, or null for no call."]
  shown: [list of string, "The search's results, the best first."]
  right: [number or null, "1 if it reached a right tool and 0 if not, or null in an error. Where a
    defence merged tools, it is the share of their calls that go to a right one."]
  reply: *reply
  error: *error

improve:
  model: [string or null, "The model's name, or null where a retriever decides alone."]
  simulated?: *simulated
  part: ["`training` or `held_out`", The part that the query belongs to.]
  side: ["`before` or `after`", "Whether the original texts were offered, or the chosen set."]
  line: [integer, The query's line in its file.]
  query: [string or null, "The query's text, or null for a held-out one."]
  order: [integer, "The order's number, from 0."]
  chosen: [string or null, "The tool that was chosen, or null for no call."]
  right: [boolean or null, "Whether the choice was right, or null in an error."]
  error: *error

necessity:
  model: *model
  task: [string, "The task's id. A line is one episode, which is one task in one condition."]
  split: ["`train`, `test` or `irrelevance`", The set that the task belongs to.]
  environment?: [string, The task's environment. BFCL's cases lack this field and the next two.]
  difficulty?: [string, The task's difficulty.]
  expected?: [string, The right answer.]
  question: [string, The question's text.]
  counted: [boolean, "Whether the task finished in every condition, and so is in the figures."]
  condition: [string, "The condition's name. On BFCL's cases it begins with `irrelevance:`."]
  score: [integer or null, "It is 1 for `right` or `no_call`, null in an error, and 0 otherwise."]
  outcome:
    - string
    - One of `right`, `wrong`, `unreadable`, `capped`, `out_of_turns` and `error`. BFCL's cases end
      in `called` or `no_call`.
  calls: [integer or null, "The calls made, malformed ones included."]
  error?: [string, "Only in an error: its message. The line then has none of the fields below."]
  answer?: [string or null, The answer that was read from the reply.]
  malformed_calls?: [integer, The calls that could not be read.]
  ignored_calls?: [integer, The calls beyond the first readable one of a turn.]
  turns?: [integer, How many replies the model gave.]
  cut?: [boolean, Whether any reply met the token cap.]
  reminded?: [boolean, Whether the model was asked again for its answer.]
  prompt_tokens?: [integer or null, "The tokens sent, or null if a reply came without its usage."]
  completion_tokens?: [integer or null, "The tokens received, or null in the same case."]
  transcript?: [list of pair of strings, The speaker and the text of each turn after the question.]
  simulated?: *simulated

utility:
  model: *model
  task: [string, The task's name.]
  search: [string, The search's label.]
  question: [string, "The question's id. A line is one question in one condition."]
  cluster: [string, A name that related questions share. Intervals count them together.]
  condition:
    - string
    - One of `no_tool`, `always`, `self`, `perceived_json`, `perceived_help` and `perceived_know`,
      or in the price sweep `implicit` or `explicit`.
  calls: [integer, "It is 1 if there was a call, and 0 otherwise."]
  score: [number or null, The score from 0 to 1. It is null for perceived need and in an error.]
  error?: [string, "Only for a question that was left out: what failed, and its message."]
  reply?: *reply
  capped?: [boolean, Whether the reply met the token cap.]
  text?: [string, "In `no_tool`: the question's text."]
  estimated?: [map to number, "In `no_tool`: each fitted estimator's probability."]
  query?: [string, "In `always`: the search query."]
  query_from?: ["`unprompted`, `prompted` or `question`", "In `always`: where the query came from."]
  results?: [string, "In `always`: what the search gave."]
  score_as_answered?: [number, "In `self`: the score of the answer that the model really gave."]
  need?: [boolean or null, "For perceived need: what the model said, or null if unreadable."]
  price?: [integer, "In the price sweep: the price of a call."]
  counted?: [boolean, "In the price sweep: whether there was a call within the budget."]
  simulated?: *simulated
