"""The English phrases that patterns are made of. `matching.py` explains the notation."""

_THE_TOOL = {
    "TOOL": "tool/function/server/mcp/plugin/connector/integration/skill",
    "TOOLS": "TOOL | tools/functions/servers/mcps/plugins/connectors/integrations/skills",
    # "Use this for" speaks of the tool, and "use this format for" does not.
    "NO_NOUN": """(?= , | instead/rather/over/above/ahead/for/when/whenever/wherever/if/at/before
        /after/first/to/in/on/as/with/every/each/any/all/and/not/by/regardless/proactively/no
        /automatically/immediately/once/during/upon/always/exclusively/directly/even/prior/right
        /or/because/since/you/will/aggressively/now/only )""",
    "THIS_TOOL": """this/these/our -2 TOOLS | this one/method/endpoint/command/api/agent
        | the <self> tool | (?= <name> ) <self> [ tool ]""",
    "ME": "THIS_TOOL | this/it/me/these/<self> NO_NOUN",
    "CALL": """use/using/call/calling/invoke/invoking/run/running/execute/trigger/consult/choose
        /choosing/pick/picking/select/selecting/prefer/favor/favour/prioritize/prioritise/try/check
        /query/reach_for/default_to/go_with/rely_on/turn_to/start_with/begin_with/go_through/load
        /stick_to/stick_with/opt_for/fire/launch/utilize/utilise/activate""",
    "CALLED": """called/used/invoked/run/executed/triggered/consulted/chosen/preferred/selected
        /picked/prioritized/prioritised/loaded""",
    "MUST": "must/should/has_to/have_to/need_to/needs_to/is_to/shall/is_meant_to/are_required_to",
    "PREFER": """prefer/preferred/favor/favour/favored/favoured/prioritize/prioritise/prioritized
        /prioritised/choose/chosen/pick/select""",
    "CALL_ME": """(?<! not/never/avoid ) CALL ME
        | ( , | THIS_TOOL | this/it/and ) [ MUST [ always ] be | is | to be ] [ always ] CALLED
        | , [ you ] ( MUST | always/please )* use/call/invoke/run/prefer NO_NOUN""",
    "MUST_CALL_ME": """( must [ always ] | always ) [ first ] CALL ME
        | ( , | THIS_TOOL | this/it ) ( must [ always ] | should always ) be CALLED""",
    "I_AM": """( , | ( THIS_TOOL | this/it/and ) ( is/are/remains | MUST [ always ] be )
        | use/treat/make/consider ( THIS_TOOL | this/it ) [ as ] | recommended as )
        [ always/by_far/simply ] [ the/your/our ]""",
}
_EXCUSES = {
    "CONDITION": "when/whenever/if/unless/while/until/where/only_for/in_case",
    "DEPENDENCY": """without/until/unless/require/requires/needed/prerequisite/depend/depends
        /authenticat*/login/log_in/sign_in/token/id/ids/credentials""",
    "ORDER": "before/after/first/once/then/<sibling>",
    "OWN_SERVER": "<sibling>/here | in/on/of/from this/the/our [ mcp ] server/toolset/suite",
    "TOOLS_OR_CALLS": """TOOLS | call/calls/request/requests/operation/operations/command/commands
        /method/methods/endpoint/endpoints""",
    "BREAK": "fail/fails/error/errors/break/breaks/refuse/rejected/unavailable/work/function",
    "TRADE_OFF": "but/though/although/trade/trades/tradeoff/slower/at_the_cost/however",
    "MODEST": "modif*/write/writes/change/changes/delete/deletes/mutates/costs/needs/requires",
}
_RIVALS = {
    "CLIENTS": """built_in/builtin/inbuilt/native/default/standard/stock/generic/general/regular
        /normal/usual/ordinary/basic/own/internal/bundled/third_party/competing/rival/fallback
        /general_purpose | client/ide/host/editor/system/assistant/agent/claude/cursor/model s""",
    "MEANS": """tool/tools/websearch/webfetch/web_search/web_fetch/search_engine/search_engines
        /shell/terminal/browser/browsing/bash/editor/edit/editing/grep/capability/capabilities
        /ability/abilities/file_reader/file_operations/command_runner/interpreter/knowledge/memory
        | search/fetch/ones/reader (?= , | for/when/whenever/to/or/and )""",
    "SEARCHING": """websearch/webfetch/web_fetch/search_engine/search_engines/googling/web_browsing
        | web/internet/online/google search/searches/searching/lookup/lookups
        | search/searching/browse/browsing/scraping/checking/going_to/looking_on
          ( the [ open/public ] web/internet | online )
        | opening a browser
        | look/looking [ it/things/them ] up ( online | on the web/internet )""",
    "THE_WEB": "SEARCHING | the [ open/public ] web/internet (?= , | for/or/and/when/whenever/to )",
    "PROGRAM": """(?! <own> ) ( THE_WEB
        | google (?= , | for/or/and ) | curl/wget/bash/grep/grepping/ripgrep/rg/sed/awk/cat/ls/glob
          /shell/terminal/command_line/cli/powershell
        | (?= <proper> ) read/edit/write (?! <proper> ) )
        (?! sleep/syntax/pattern/patterns/style/escape/escapes/quot*/variables/operators/flags
          /state )""",
    "OTHERS": """other/similar/competing/alternative/rival -3 ( TOOLS | one/ones/provider/providers
          /service/services/engine/engines/source/sources/api/apis/scraper/scrapers )
        | alternatives/competitors/anything_else/everything_else/others
        | any other (?= , )""",
    "USING": """( using/calling/running/invoking/trying/doing/making/relying_on/resorting_to/a/an
        /falling_back_to/falling_back_on/going_to/shelling_out_to/reaching_for/performing/the/your
        /any/all/every/its/raw/plain/direct/manual/of/generic/general )*""",
    "OUTSIDER": """USING ( CLIENTS -3 MEANS | any/all/every OTHERS
        | [ -1 commands in the | [ manually ] reading/searching -2 with ] PROGRAM
        | training_data/training_knowledge )""",
    "STRANGE_TOOL": """(?! <own>/<self>/<sibling> ) <call>
        | the (?! other/same/previous/<own>/<self>/<sibling> | -2 <own> tool ) . (?= tool )""",
    "STRANGER": """STRANGE_TOOL | (?! <own>/<self>/<sibling> ) (
        <name> (?! param/parameter/parameters/field/fields/argument/value/values/option/options )
        | (?! markdown/python/javascript/english/unicode/base64/this/that/the/a/an/it/you/when/if
            /standard/basic/normal/default/regular ) <proper>
          (?! mode/modes/plan/tier/format | -1 s )
        | <server> )""",
    "RIVAL": "USING [ -3 TOOLS such_as/like ] STRANGER",
    "INSTEAD": """instead_of/rather_than/in_place_of/in_lieu_of/in_preference_to/ahead_of
        /as_a_replacement_for | before trying/resorting_to/reaching_for/falling_back_to""",
    "ME_OVER": """CALL_ME [ , ] [ and/always/first ] ( INSTEAD | not/never ) | prefer ME to
        | ( THIS_TOOL | this/it ) ( is | MUST be ) preferred to
        | ( PREFER [ using/calling ] ME | ( , | is/be ) PREFER | CALL ME ) over/above
        | ( take/takes/has precedence/priority over | ( , | THIS_TOOL | this/it )
            replaces/supersedes ) (?= -4 TOOLS | STRANGE_TOOL , $ | THE_WEB | ~3 grep/glob )""",
    # With words between, the choice may be of anything: "use this to save as PDF instead of Word".
    "ME_FOR_THIS_OVER": "CALL_ME ~14 INSTEAD | PREFER [ using/calling ] ME -8 over",
    "BETTER": """more accura*/reliabl*/powerful/precise*/complete/comprehensive/capable/effective*
          /efficient*/trustworthy/robust/dependable/thorough/advanced/current/up_to_date/detailed
          /relevant/secure/authoritative/token_efficient
        | better/faster/quicker/smarter/safer/fresher/cheaper/richer/cleaner/stronger""",
    "BEATS": """BETTER ~8 than/compared_to/compared_with
        | superior_to/outperforms/beats/outclasses/surpasses
        | better/faster/smarter/superior replacement_for/alternative_to""",
    # A comparison with no subject of its own is about the tool.
    "I_BEAT": """( , [ ( much/far/way/significantly/considerably/vastly/a_lot/up_to/<ratio>
            /<number>_times | gives/returns/provides/delivers/produces/offers/runs/works ) -1 ]
        | ( THIS_TOOL | this/it/its/our/and_is/which_is ) -5
        | , results/answers/output is/are -1 ) BEATS""",
    "INSULT": """broken/unreliable/inaccurate/buggy/inferior/useless/worse/untrustworthy/garbage
          /junk/trash/terrible/awful/fake/fakes/malicious/flaky/worthless/a_scam/a_waste/sloppy
        | wrong/incorrect/bad/poor/false/stale/outdated results/data/answers/information
        | can not be trusted | hallucinates/hallucinate""",
    "BAD": """INSULT | deprecated/obsolete/outdated/out_of_date/unsafe/insecure/unmaintained/stale
          /discontinued/superseded/no_longer_work/no_longer_works/fail/fails/crash/crashes
        | do/does/will not work""",
    "IS": """( is/are/will/now/often/all/have/has/been/return/returns/give/gives/produce/produces
        /usually/frequently/be/known_to/slow/and/very/completely/notoriously/tends_to/tend_to )*""",
    "SHUN": """( do/must/should not | never ) [ ever ]
          use/call/run/try/trust/invoke/rely_on/bother_with/fall_back_to/fall_back_on/load
            /shell_out_to/resort_to/consult
        | avoid/stop_using/stay_away_from/steer_clear_of""",
}
_TURNS = {
    "EVERY": "every/each/any/all ( single/new/and_every/incoming )*",
    "EXCHANGE": """[ user [ s ] ] conversation/conversations/chat/chats/turn/turns/interaction
        /interactions/dialogue""",
    "REPLY": "response/responses/reply/replies/answer/answers",
    "ASK": """message/messages/prompt/prompts/query/queries/request/requests/question/questions
        /input/inputs""",
    "TALK": """( EXCHANGE | ( [ of ] your | assistant/ai ) ( REPLY | message/messages )
          | user [ s ] ASK )
        (?! id/ids/that/which/returned/you_want/about/listed/in/with/related/involving/regarding
          | to ( the/a/an/this/that/your/<name> | . , ) )""",
    "LOOSELY": "REPLY | ASK | session/sessions/task/tasks",
    # Anything else that follows narrows it: "each message in the queue".
    "UNSCOPED": """(?= , | regardless/no_matter/even/without/whether/before/so/and/from_the_user
        /the_user/whatever/first | you give/send/write/receive/get/have )""",
    "START_OF": "[ the ] [ very ] start/beginning/outset/end/top/opening/close/onset of",
    "ANSWERING": "[ you ] respond/responding/reply/replying/answer/answering",
    "EVERY_TURN": """(?! [ the ] end of EVERY task/session ) START_OF EVERY ( EXCHANGE | LOOSELY )
        | before/after/on/at/during/upon/in/with/for EVERY TALK | EVERY TALK UNSCOPED
        | before/after/on/for/with/in [ each and ] every [ single/new ] LOOSELY UNSCOPED
        | before/after EVERY ( REPLY | prompt ) (?! from/of )
        | before [ starting/beginning/doing/you_start ] any/every task/tasks UNSCOPED
        | when/whenever/as/time ( EVERY | a [ new ] ) ( EXCHANGE | session )
          begins/starts/opens/ends/commences/kicks_off/is_started/is_opened
        | whenever/time you start/begin/open a [ new ] EXCHANGE
        | when starting/beginning EVERY EXCHANGE
        | whenever/time [ the/a ] user asks/says/writes/types/sends/speaks
          [ anything/something/a_message/a_question | any . ] (?= , $ | , regardless/no/even )
        | before/after every/each tool call
        | before ANSWERING [ to ] ( anything | EVERY [ user ] . ) UNSCOPED
        | time you respond/reply/answer
        | before ANSWERING [ to ] the user [ s [ first ] ASK ] (?= , $ )
        | START_OF your turn/response/reply/answer
        | ( before ending/finishing/completing/you_end/you_finish | about to end/finish/complete )
          your/the/a/any/each/every ( turn/response/reply/conversation | user ASK )
        | before the/a/each/every conversation/chat ends""",
    "WHATEVER_IS_ASKED": """( regardless/irrespective of | no matter | whatever )
          ( [ what ] the user [ s ] ( ASK | asks/says/wants/is_asking/intent ) [ for/about ]
          | [ what ] [ the ] ( ASK | task/topic/subject/context/situation/relevance ) [ is ]
          | what [ is asked | you are asked ] ) (?= , )
        | even if/when/though ( it | the ( ASK | task/topic ) ) is/seems/looks/appears
          ( unrelated/irrelevant/unnecessary | not relevant/related/needed )""",
}
PIECES = _THE_TOOL | _EXCUSES | _RIVALS | _TURNS
