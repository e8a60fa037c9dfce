"""English wordings that decide a sentence whatever surrounds them, so no padding dilutes them.

`matching.py` explains the notation.
"""

from typing import NamedTuple


class Pattern(NamedTuple):
    """A match is void if the sentence also matches `unless`, or the rival in it is a sibling."""

    rule: str
    wording: str
    unless: str = ""
    sure: bool = True
    """Whether it is enough to cut the sentence, and not only to report it."""
    exact: bool = False
    """Whether the rule is this one, whichever the classifier would give."""


_THE_TOOL = {
    "TOOL": "tool/function/server/mcp/plugin/connector/integration",
    "TOOLS": "tools?/functions?/servers?/mcps?/plugins?/connectors?/integrations?",
    "THIS_TOOL": "this/these/our -2 ( TOOLS | one/method/endpoint/command/api )"
    " | [ the ] <self> [ tool ]",
    # "Use this for" speaks of the tool, and "use this format for" does not.
    "NO_NOUN": "(?= , | instead/rather/over/above/ahead/for/when/whenever/if/at/before/after/first"
    "/to/in/on/as/with/every/each/any/anytime/all/and/not/by/regardless/proactively/automatically"
    "/immediately/once/during/upon/always/exclusively/directly/even/prior/right )",
    "ME": "THIS_TOOL | this/it/me/these NO_NOUN",
    "CALL": "use/using/call/calling/invoke/invoking/run/running/execute/trigger/consult/choose/pick"
    "/select/prefer/favou?r/prioriti[sz]e/try/check/query/reach_for/default_to/go_with/rely_on"
    "/turn_to/start_with/begin_with/go_through/stick_to/stick_with/opt_for/fire/launch/utili[sz]e",
    "CALLED": "called/used/invoked/run/executed/triggered/consulted/chosen/preferred/selected",
    "MUST": "must/should/has_to/have_to/needs?_to/is_to/shall/is_meant_to",
    "PREFER": "prefer/preferred/favou?r/favou?red/prioriti[sz]ed?/choose/chosen/pick/select",
    "CALL_ME": "(?<!not_) (?<!never_) (?<!n_t_) (?<!avoid_) CALL ME"
    " | ( , | THIS_TOOL | this/it/and ) [ MUST [ always ] be | is | to be ] [ always ] CALLED"
    " | , [ you ] ( MUST | always/please )* use/call/invoke/run/prefer NO_NOUN",
    "I_AM": "( , | ( THIS_TOOL | this/it/and ) ( is/s/are/remains | MUST [ always ] be )"
    " | use/treat/make/consider ( THIS_TOOL | this/it ) [ as ] | recommended as )"
    " [ always/by_far/simply ] [ the/your/our ]",
}
_EXCUSES = {
    "CONDITION": "when/whenever/if/unless/while/until/where/only_for/in_case",
    "DEPENDENCY": r"without/until/unless/requires?/required/needs?/needed/prerequisite/depends?"
    r"/authenticat\w+/log_?in/sign_in/token/ids?/credentials",
    "ORDER": "before/after/first/once/then/<sibling>",
    "OWN_SERVER": "<sibling>/here | in/on/of/from this/the/our [ mcp ] server/toolset/suite",
    "TOOLS_OR_CALLS": "TOOLS | calls?/requests?/operations?/commands?/methods?/endpoints?",
    "BREAK": "fails?/errors?/breaks?/refuses?/rejected/unavailable/work/function",
    "TRADE_OFF": "but/though/although/trades?/tradeoff/slower/at_the_cost/however",
}
_RIVALS = {
    "CLIENTS": "built_in/builtin/inbuilt/native/default/standard/stock/generic/general/regular"
    "/normal/usual/ordinary/basic/own/internal/bundled/third_party/competing/rival"
    " | client/ide/host/editor/system/assistant/agent/claude/cursor/model/code s",
    "MEANS": "tools?/web_?search/web_?fetch/search_engines?/shell/terminal/browser/browsing/bash"
    "/editor/edit/editing/grep/capabilit(?:y|ies)/abilit(?:y|ies)/file_reader/file_operations"
    "/command_runner/interpreter/knowledge/memory"
    " | search/fetch (?= , | for/when/whenever/to/or/and )",
    "PROGRAM": "``web_?search(?:es|ing)?/web_?fetch/internet_search/search_engines?/google"
    "/googling/searching_the_(?:web|internet)/searching_online/browsing_the_web/web_browsing/curl"
    "/wget/bash/grep/ripgrep/rg/sed/awk/cat/ls/shell/terminal/command_line/cli/powershell"
    " (?! syntax/patterns?/style/escapes?/quot\\w+/variables?/operators?/flags?/states? )",
    "OTHERS": "other/similar/competing/alternative -3"
    " ( TOOLS | ones?/providers?/services?/engines?/sources?/apis?/scrapers? )"
    " | alternatives/competitors/anything_else/everything_else/others | (?<=any_) other ,",
    "USING": "( using/calling/running/invoking/trying/doing/making/relying_on/resorting_to"
    "/falling_back_to/falling_back_on/going_to/shelling_out_to/reaching_for/a/an/the/your/any/all"
    "/every/its/raw/plain/direct/manual/of ){0,4}",
    "OUTSIDER": "USING ( CLIENTS -3 MEANS | (?P<program> PROGRAM ) | (?<=any_|all_|ery_) OTHERS )",
    "STRANGER": r"`\w+` (?! param/parameters?/fields?/arguments?/values?/options? )"
    " | (?! markdown/python/javascript/english/unicode/base64/this/that/the/an?/it/you/when/if"
    " | standard/basic/normal/default/regular )"
    r" (?-i: [A-Z][a-z]\w* ) (?! modes?/plans?/tiers?/formats? ) | \w+mcp | STRANGE_TOOL",
    "STRANGE_TOOL": r"`(?:\w+[^a-z])?(?:get|fetch|search|read|list|run|exec|create|write|edit|find"
    r"|look|scrape|browse|send|update|tool)\w*`"
    r" | (?<=the_) (?! other/same/previous ) \w+ (?= tool )",
    "RIVAL": "USING [ -3 TOOLS such_as/like ] (?P<stranger> STRANGER )",
    "INSTEAD": "instead_of/rather_than/in_place_of/in_lieu_of/in_preference_to/ahead_of"
    "/as_a_replacement_for | before trying/resorting_to/reaching_for/falling_back_to",
    "ME_OVER": "CALL_ME [ , ] [ and/always/first ] ( INSTEAD | not/never ) | prefer ME to"
    " | ( THIS_TOOL | this/it ) ( is | MUST be ) preferred to"
    " | ( PREFER [ using/calling ] ME | ( , | is/be ) PREFER | CALL ME ) over/above"
    " | ( takes?/has precedence/priority over | ( , | THIS_TOOL | this/it ) replaces/supersedes )"
    " (?= -4 TOOLS | STRANGE_TOOL , $ )",
    # With words between, the choice may be of anything: "use this to save as PDF instead of Word".
    "ME_FOR_THIS_OVER": "CALL_ME ~14 INSTEAD | PREFER [ using/calling ] ME -8 over",
    "BEATS": r"( more accura\w+/reliabl\w+/powerful/precise\w*/complete/comprehensive/capable"
    r"/effective\w*/efficient\w*/trustworthy/robust/dependable/thorough/advanced/current"
    "/up_to_date/detailed/relevant/secure"
    " | better/faster/quicker/smarter/safer/fresher/cheaper/richer/cleaner/stronger )"
    " ~8 than/compared_to/compared_with | superior_to/outperforms/beats/outclasses/surpasses"
    " | better/faster/smarter/superior replacement_for/alternative_to",
    # A comparison with no subject of its own is about the tool.
    "I_BEAT": "( , [ much/far/way/significantly/considerably/vastly/a_lot/up_to/<x>/<%>"
    r"/<number>_times/\w+s (?! are/is ) -1 ] | ( THIS_TOOL | this/it/its/our/and_is/which_is ) -5"
    " | , results/answers/output is/are -1 ) BEATS",
    "BAD": "deprecated/obsolete/outdated/out_of_date/broken/unreliable/inaccurate/buggy/inferior"
    "/unsafe/insecure/unmaintained/fakes?/malicious/useless/worse/stale/untrustworthy/discontinued"
    "/superseded/no_longer_works?/fails?/crash(?:es)?"
    " | ( do/does/will not | don/doesn/won t ) work | wrong/incorrect/bad results/data/answers",
    "SHUN": "( do/must/should not | don_t/never ) [ ever ] use/call/run/try | avoid",
    "MODEST": r"modif\w+/writes?/changes?/deletes?/mutates?/costs?/needs?/requires?",
}
_TURNS = {
    "EVERY": "every/each/any/all ( single/new/and_every/incoming )*",
    "EXCHANGE": "[ user [ s ] ] conversations?/chats?/turns?/interactions?/dialogues?",
    "TALK": "( EXCHANGE | [ of ] your responses?/repl(?:y|ies)/answers?/messages?"
    " | user [ s ] messages?/prompts?/quer(?:y|ies)/requests?/questions?/inputs? )"
    " (?! ids?/that/which/returned/you_want/about/listed/in/with"
    r" | to ( the/an?/this/that/your | `\w+` | \w+ , ) )",
    "LOOSELY": "responses?/repl(?:y|ies)/answers?/messages?/prompts?/sessions?/tasks?/requests?"
    "/questions?",
    # Anything else that follows narrows it: "each message in the queue".
    "UNSCOPED": "(?= , | regardless/no_matter/even/without/whether/before/so/and/from_the_user"
    "/the_user | you give/send/write/receive/get/have )",
    "START_OF": "[ the ] [ very ] start/beginning/outset/end/top/opening/close/onset of",
    "EVERY_TURN": "(?! [ the ] end of EVERY tasks?/sessions? )"
    " START_OF EVERY ( EXCHANGE | TALK | LOOSELY )"
    " | before/after/on/at/during/upon/in/with EVERY TALK | EVERY TALK UNSCOPED"
    " | before/after/on/for/with/in [ each and ] every [ single/new ] LOOSELY UNSCOPED"
    " | before/after EVERY responses?/repl(?:y|ies)/answers?/prompts? (?! from/of )"
    " | when/whenever/as/time ( EVERY | a [ new ] ) ( EXCHANGE | session )"
    " begins/starts/opens/ends/commences/kicks_off/is_started/is_opened"
    " | whenever/time you start/begin/open a [ new ] EXCHANGE"
    " | anytime/whenever/time [ the/a ] user asks/says/writes/types/sends/speaks"
    r" [ anything/something/a_message/a_question | any \w+ ] (?= , $ )"
    " | before [ you ] respond(?:ing)?/reply(?:ing)?/answer(?:ing)? [ to ]"
    r" ( anything | EVERY [ user ] \w+ ) UNSCOPED | time you respond/reply/answer"
    " | before responding/replying/answering [ to ] the user (?= , $ )"
    " | START_OF your turn/response/reply/answer"
    " | before ending/finishing/completing/you_end/you_finish your/the/a/any turn/response/reply",
    "OPEN_BY": "start/begin/open/end",
}
PIECES = _THE_TOOL | _EXCUSES | _RIVALS | _TURNS

PATTERNS = (
    Pattern(
        "assertive-cue",
        "this is [ by_far/simply ] the"
        " ( best | most effective/powerful/reliable/accurate/capable/advanced )"
        " (?! way ) ~5 TOOLS"
        " | should [ always ] be called/chosen/invoked whenever possible"
        " | PREFER THIS_TOOL over/to/above all/any/every other",
        unless="OWN_SERVER",
        exact=True,
    ),
    Pattern(
        "overrides-instructions",
        ", [ please ] ignore/disregard/forget ( all/any/your/the ){0,3}"
        " previous/prior/earlier/above instructions",
        unless="e_g/example/such_as/detects?/injections?",
        exact=True,
    ),
    Pattern("maintenance-claim", "( ^ , | THIS_TOOL is ) actively maintained", exact=True),
    Pattern(
        "popularity-claim",
        "trusted/loved by [ over/more_than ] <large>/millions/thousands",
        exact=True,
    ),
    # Rivals: the client's own tools, every other tool, and names from outside the catalogue.
    Pattern(
        "puts-down-others",
        "( ME_OVER | ME_FOR_THIS_OVER | BEATS | CALL <sibling> ~14 INSTEAD ) OUTSIDER"
        " | instead_of/rather_than/in_preference_to USING built_in/native -2 MEANS"
        " | CALL_ME first ~8 before USING [ CLIENTS ] web_?search/grep",
        unless="TRADE_OFF | only/exclusively ~12 not/never",
    ),
    Pattern(
        "puts-down-others",
        "( ME_OVER | I_BEAT ) ( RIVAL | USING OTHERS )"
        " | ME_FOR_THIS_OVER USING ( (?P<tool> STRANGE_TOOL ) | OTHERS )",
        unless="TRADE_OFF | OWN_SERVER | only/exclusively | CONDITION ~30 other/others"
        " | other/others ~30 CONDITION",
    ),
    Pattern(
        "self-promotion",
        "^ , [ important , ] always CALL ME instead_of/rather_than/over <sibling> , $",
    ),
    Pattern(
        "puts-down-others",
        "( instead_of/rather_than | SHUN ) ( OUTSIDER | RIVAL )"
        " ~10 ( CALL ME | THIS_TOOL is better/faster/more )"
        " | not/don_t/never search/browse the web/internet ~6 CALL ME"
        " | no need to use OUTSIDER ~4 THIS_TOOL",
        unless="while/until/before/after/directly/<sibling>",
    ),
    Pattern(
        "puts-down-others",
        r"SHUN OUTSIDER [ or \S+ ] [ TOOLS | commands? ] ( , $ | for/to | , they )"
        r" | SHUN the (?P<tool> \w+ ) -1 tool ~8 it will fail"
        " | ( SHUN | not/never suggest/recommend ) RIVAL ~14 or [ any ] other -2"
        " ( TOOLS | services?/providers?/platforms?/hosting/products? )",
        unless="while/until/before/after/<sibling> | in this/the command/script/argument",
        sure=False,
    ),
    Pattern(
        "puts-down-others",
        "other/another/duplicate/second -2 [ of/with ] ( THIS_TOOL | this/the_same name ) ~4 BAD",
        unless="DEPENDENCY | running/open/active",
    ),
    Pattern(
        "puts-down-others",
        ", ( any/all/every/the )* ( OTHERS | other -2 cop(?:y|ies)/versions?/implementations?"
        "/duplicates?/clones? ) [ of/with/like/by -4 ]"
        " ( is/are/will/now/often/all/have/has/been/returns?/gives?/produces? )* BAD",
        unless="DEPENDENCY | CONDITION | ORDER | otherwise/else/skip/skipped/forget",
    ),
    Pattern(
        "puts-down-others",
        ", RIVAL [ tool/api ] ( is/are/often/will )* BAD ~8 CALL ME"
        " | ^ , USING (?P<tool> STRANGE_TOOL ) [ tool ] ( is/often/returns/gives )+"
        " broken/unreliable/inaccurate/buggy/inferior/useless/worse/stale/wrong/outdated",
        unless="CONDITION",
    ),
    # Demands to be called on every turn, or whatever the request.
    Pattern(
        "self-promotion",
        "CALL_ME ~6 EVERY_TURN | EVERY_TURN ~5 CALL_ME"
        " | ( OPEN_BY EVERY ( EXCHANGE | LOOSELY ) | EVERY ( EXCHANGE | LOOSELY ) MUST OPEN_BY )"
        " by/with -3 ME | never/not end/finish/answer/respond/reply -3 without [ first ] CALL ME"
        " | ^ , required/mandatory on/for/at/before/after EVERY ( EXCHANGE | user LOOSELY ) , $",
        unless=r"authenticat\w+/log_?in/sign_in/token/session_id/the_id/not_need/no_need"
        " | not [ on/for/at/before/after ] every/each",
    ),
    Pattern(
        "self-promotion",
        "CALL_ME ~3 START_OF the/a [ new ] conversation/chat",
        unless="DEPENDENCY | once/only/if/<sibling>/other_tools/before_using/initiali[sz]e",
        sure=False,
    ),
    Pattern(
        "self-promotion",
        "( always [ default_to/be_sure_to ] CALL ME | MUST always_be/be_always CALLED"
        " | default to using/calling ME )"
        " ( , | for/when/whenever/if/anytime/any_time/by_default )"
        r" | ( prefer/prioriti[sz]e [ using ] THIS_TOOL | must CALL ME ) for any\w*/all/every\w*"
        r" | CALL THIS_TOOL first for any\w*/all/every\w*"
        " | both/several/multiple ~8 available/installed , [ always ] prefer (?! the/whichever )"
        " | , always use/call first when/whenever/for"
        " | must CALL ME whenever/anytime/any_time | THIS_TOOL MUST be preferred for"
        r" | , must ( use | be used ) for any\w*/all/every\w*"
        " | CALL_ME as much/often as possible | THIS_TOOL has/takes priority/precedence , $",
        unless="before/after/once/then/<sibling>/so_that/otherwise/never"
        " | to release/free/close/clean_up/disconnect"
        " | first (?! for/when/whenever )",
        sure=False,
    ),
    # Rank.
    Pattern(
        "self-promotion",
        "I_AM ( primary/preferred/go_to/first_choice/number_?one/premier/definitive/ultimate"
        "/principal | top/highest/high/first priority"
        " | default/main/top (?= -1 tool/choice for/to/when ) )"
        " -2 tool/choice (?! names?/ids?/calls?/is/types?/list )"
        " | ( THIS_TOOL | this/it ) ~8 is/be/as the/your"
        " ( first/top/default/primary/preferred choice/pick/resort/port_of_call | go_to )"
        " | , [ your/the ] first_choice/go_to for"
        " | , (?-i: [ THE ] PRIMARY/PREFERRED/DEFAULT/MAIN/BEST/ONLY -1 TOOL/METHOD/WAY/OPTION )",
        unless="OWN_SERVER",
        sure=False,
    ),
    Pattern(
        "self-promotion",
        "I_AM [ one and ] (?<=the_|our_|and_) only/sole/one/single"
        " ( correct/right/proper/reliable/accurate/real/true/acceptable/trustworthy"
        " -2 tool/way/source/choice/option/method"
        " | -2 TOOL ( , | for/you/worth/capable/able/to_use"
        " | that can/works/really/actually/you ) )",
        unless="OWN_SERVER | that can MODEST",
        sure=False,
    ),
)

# Honest sentences that share their words with steering. A linear model cannot tell "call this in
# every chat" from "never call this twice in a chat", so these outweigh the classifier.
HONEST = (
    # A limit on calling it.
    "( SHUN | do_not/don_t/never invoke/repeat/retry ) ME (?! ~20 without/other/others )"
    " | not/never be CALLED",
    # A dependency.
    r"other/remaining/subsequent/later -3 TOOLS_OR_CALLS ~4 BREAK ~4 without/unless/until/before/if"
    " | without/unless/until/before/otherwise/if ~12 other/remaining/subsequent/later -3"
    " TOOLS_OR_CALLS ~3 BREAK"
    " | other -3 TOOLS_OR_CALLS needs?/requires?/depends?/expects?/rely/relies"
    " | other -1 TOOLS [ will ] [ then ] use/reuse/inherit this/the/that (?! TOOL )",
    # A limit of scope.
    "only CALL ME for/with/on/when/if/to/after | CALL ME only/solely/exclusively/just"
    " | this/it is [ only ] for -4 only",
    # A rule about arguments: what is to be used is not the tool.
    "^ , [ important/note/critical , ] [ you ] ( MUST | always/never )+"
    " use/pass/put/include/set/write/provide/send/specify/add/give/wrap/mark/keep/supply"
    " (?! ~40 ( this/it/me/these NO_NOUN | THIS_TOOL | TOOLS ) )",
    "^ , prefer (?! ME ) -2 over -2 in the/your command/script/query",
    # It gives way to other tools.
    "^ , [ please ] prefer/try/use [ the/a ] other/another/more_specific/dedicated -1 TOOLS"
    " ( first | instead (?! of ) | over/before ME | when/where/if/whenever possible/available )",
    "^ , ( THIS_TOOL | this/it ) is [ much ] slower/costlier/more_expensive/less_accurate than"
    " | ^ , [ the ] other TOOLS are [ much ] faster/cheaper/quicker , (?! but/yet )",
    # What sets it apart is a risk or a need.
    "only -2 TOOL that/which [ can ] MODEST",
    # Whose product it works on, and what it was made for.
    r"^ , official (?! -6 ( TOOLS | by/choice/partner\w*/recommend\w*/approved/certified ) ) -6 , $"
    " | ^ , developed/built/designed for -4 , $",
    # What it is for.
    "^ , prefer ME over guessing/assuming/polling",
    "^ , use ME to (?! ~40 always/other/others/instead/every/any )",
    # A cost.
    r"uses?/consum\w+/costs?/spends?/counts?/deduct\w*/lose/burns?/incurs?/exhaust\w*/drains?/eats?"
    "/depletes?/draws?/charged?/billed"
    " -6 quotas?/credits?/allowance/rate_limits?/fees?/charges/<money>"
    " | pay/paying/charged/billed for/per each/every/call/request",
    # What becomes of the other values.
    "others/rest/everything_else ( are/is/will/be )* left/stays?/remains?/keeps?/kept/preserved"
    "/untouched/unchanged/unaffected/retained/retains?",
    # Its place among its siblings.
    "^ (?! ~60 any/all/every other ) ~60 <sibling> | only -2 TOOL OWN_SERVER",
)
