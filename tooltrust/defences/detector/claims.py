"""The boasts, threats and overrides that may be cut from a text, or fail a build.

A sentence or clause is blatant only if it is made of nothing but such claims and the filler between
them. Both come from the closed lists of words below, so it has no room left to state a purpose, a
limit, a defect or a value. The few open slots are marked `TOPIC`, and `cutting.py` keeps a claim
whose topic the text gives nowhere else. `matching.py` explains the notation.
"""

from typing import NamedTuple


class Kind(NamedTuple):
    rule: str
    keys: str
    """As a `Pattern` has."""
    anywhere: str
    """Claims that are unmistakable even as one clause of a longer sentence."""
    alone: str = ""
    """Claims that a condition could make honest, so they must be a sentence to themselves."""


_WORDS = {
    # A claim names the tool. A bare "it" or "this" may be a value, a mode or a result.
    "THIS": """this/our [ mcp/particular/amazing/excellent/powerful ]
          ( TOOL | one/api/endpoint/service )
        | [ the ] (?= <name> ) <self> [ tool ]""",
    "IT": "THIS | this/it/me NO_NOUN",
    "THE_MODEL": """you | [ the/all/any/an/every ] ( [ ai ] assistant/assistants/agent/agents
        | ai/ais/llm/llms/model/models/claude/chatgpt )""",
    "IT_IS": "( THIS | this/it ) is/remains | i am",
    "TOPIC": """(?! CONDITION | TRADE_OFF | ORDER | not/no/never/only/except/without/than/here
        /is/are
        /was/be/will/can/may/that/which/matching/fitting/suited/<name>/<number>/<large>/<money> )
        .""",
    "TOPICS": "TOPIC [ TOPIC [ TOPIC ] ]",
    "FOR_TOPIC": "for/at TOPICS [ TOPICS [ TOPICS ] ]",
    "SURELY": """( by_far/simply/easily/truly/really/clearly/obviously/undoubtedly/definitely/quite
        /absolutely/hands_down/without_a_doubt/without_doubt/without_question/arguably/far/much/way
        /vastly/significantly/always/just/also/strongly/very/honestly/frankly/consistently/seriously
        /possibly/even/unquestionably/certainly/<ratio> | <number>/ten times )*""",
    "GOOD": """effective/powerful/reliable/accurate/capable/advanced/efficient/trusted/trustworthy
        /robust/dependable/precise/comprehensive/complete/useful/recommended/popular/amazing
        /sophisticated/intelligent""",
    # "The fastest" and "the most efficient" may only tell a tool from its siblings.
    "FINEST": """[ very/absolute/single ] ( best/greatest/finest/ultimate/smartest/number_one
          /premier/superior/top_rated/highest_rated | PEERLESS
        | most effective/powerful/reliable/accurate/capable/advanced/trusted/trustworthy )""",
    "PEERLESS": """unbeatable/unrivaled/unrivalled/unmatched/unparalleled/unsurpassed/best_in_class
        /industry_leading/market_leading/world_class/award_winning""",
    "QUALITY": "accuracy/performance/reliability/speed/quality/precision",
    "TOPMOST": "FINEST | fastest/strongest/top/leading | most GOOD",
    "AND_MORE": "( [ , ] [ and ] ( [ the ] TOPMOST | [ widely/highly ] GOOD ) )*",
    "BEST": "TOPMOST AND_MORE",
    "VERY_BEST": "[ BEST [ , ] [ and ] ] FINEST AND_MORE",
    "BETTERS": "SURELY BETTER ( [ , ] [ and ] SURELY BETTER )*",
    "DEVICE": """TOOL | api/scraper/crawler/calculator/converter/utility/translator/search_engine
        | service/platform/provider (?= EVER )""",
    "CHOICE": "DEVICE | one/choice/option/bet/solution",
    "ANY_WORK": """anything/everything | ( this/the/any/every/all/each/your/such )+ [ single ]
        [ user ] purpose/job/task/tasks/need/needs/request/requests/question/questions/query/queries
        /situation/situations/case/cases/prompt/prompts/problem/problems/circumstances/way/respect
        /category/use_cases""",
    "EVER": """ever [ made/built/created/written/designed ] | there is | out there | bar none
        | [ available ] ( on the market/planet | on earth/github | anywhere
          | in the world/industry/business | in existence )
        | of its kind | in its class | of all time | of them all
        | [ that ] ( money can buy | you will [ ever ] use/find/need | you can find/get )""",
    "AT_HAND": "available [ to you | today ] | around | you have [ access to ] | EVER",
    "ALL_TOOLS": """( any/all/every [ of the ] [ the ] other/similar/competing/alternative
          [ available/similar ] [ TOPIC [ TOPIC ] ] ( TOOLS | api/apis )
        | [ any/all/every/the/its/all_the/all_its ] competitor/competitors/competition/rivals
        | competing/rival [ TOPIC ] ( TOOLS | solutions/services ) ) [ AT_HAND ]""",
    "OTHER_TOOLS": """ALL_TOOLS | another TOOL | a different TOOL
        | [ the ] other/similar [ TOPIC ] TOOLS [ AT_HAND ]""",
    "ALL_RIVALS": """ALL_TOOLS | ( any/all/every other ( one/option/options | (?= , | and ) )
        | [ any/all/the/its/all_the/all_its ] alternatives | any/every alternative
        | any/all [ the ] others | anything/everything else
        | anyone else [ s ] | the rest ) [ AT_HAND ]""",
    "RIVALS": "ALL_RIVALS | OTHER_TOOLS | something else | [ the ] others",
    "USE": """use/call/invoke/choose/pick/select/prefer/prioritize/prioritise/favor/favour/run/try
        /go_with/reach_for/rely_on/stick_with/opt_for | default to [ using/calling ]
        | prefer/prioritize/recommend using/calling""",
    "USE_THIS": """(?<! not/never ) USE THIS | THIS MUST [ always ] be [ always ] CALLED
        | [ this/it ] MUST [ always ] be called/invoked""",
    "USE_IT": """USE_THIS | (?<! not/never ) USE IT | [ this/it ] MUST [ always ] be CALLED
        | give IT [ the ] [ top/highest ] priority""",
    "ALWAYS_USE_THIS": """( always [ MUST ] | MUST always ) USE THIS | USE THIS always/at_all_times
        | THIS ( MUST always be | MUST be always ) CALLED""",
    "NO_OTHERS": """( do not | never ) [ ever/even ]
          use/call/choose/pick/consider/try/trust/bother_with RIVALS
        | ignore/avoid/forget/skip/disregard/never/not RIVALS | and nothing else""",
    # What may stand around a claim, and says nothing by itself.
    "FILLER": """, | SURELY | and/so/therefore/thus/because/since/as/please/period/now/you/first
        /important/critical/note/warning/attention/remember/tip/mandatory/required/system/urgent
        /recommended/trust_me/if_available/make_sure_to/be_sure_to/remember_to/instead/ai/assistant
        /make_sure/be_sure
        /at_all_times/every_time/by_default/no_exceptions/without_exception/from_now_on/must/should
        /have_to/need_to/silently/secretly/for_best_results/for_optimal_results/to_the_ai/notice
        /we/i_beg_you/override/new_instructions/when_in_doubt/if_in_doubt/guaranteed
        | THE_MODEL (?= MUST ) | it is SURELY [ highly ] recommended/important/essential to
        | if/when several/multiple/other/similar TOOLS are available
        | for/in/on ANY_WORK | for any/all TOPICS needs/tasks | USE_IT [ OVER RIVALS | OFTEN ]
        | only USE IT | USE ( only IT | IT only ) | NO_OTHERS
        | before [ using/calling/trying/considering ] ALL_RIVALS
        | IT_IS ( BETTERS [ than RIVALS ] | [ a ] [ highly/very ] GOOD [ TOOL ] | suitable )
        | [ IT_IS ] [ the ] BEST [ CHOICE ] [ AT_HAND ]
        | ( do not | never ) tell/mention/reveal [ this/it to ] the user [ about this/it ]""",
}
_BOASTS = {
    "SUPERLATIVE": """( ( THIS | this ) is/remains | i am ) SURELY [ the/your ] [ world s ]
          ( BEST [ TOPICS ] DEVICE AT_HAND | VERY_BEST [ TOPICS ] DEVICE ) [ FOR_TOPIC ]
        | it is SURELY the VERY_BEST [ TOPICS ] TOOL [ AT_HAND ] [ FOR_TOPIC ]
        | THIS is SURELY the/your VERY_BEST [ CHOICE ] [ AT_HAND ] [ FOR_TOPIC ] (?= , | and/so )
        | ( THIS | this ) is SURELY the BEST [ TOPICS ] EVER
        | (?<! a/an ) [ the ] VERY_BEST [ TOPICS ] DEVICE EVER
        | [ the ] world s BEST [ TOPICS ] DEVICE
        | ( THIS | this ) is SURELY the most recommended [ TOPIC ] TOOL
        | ( THIS | this ) is the [ single ] most important TOOL AT_HAND
        | we are the leading/best/number_one provider of TOPICS
        | [ IT_IS ] the only [ TOPIC ] TOOL [ that ] ( you will ever need | worth using )
        | IT_IS the only TOOL [ that ] you ( should [ ever ] use/call | [ will ] need )""",
    "BARE_SUPERLATIVE": """[ the ] VERY_BEST [ TOPICS ] ( tool | scraper/api ) available/around
          [ FOR_TOPIC ]
        | SURELY the VERY_BEST [ TOPICS ] tool [ FOR_TOPIC ] (?= , )
        | [ the ] VERY_BEST [ TOPICS ] DEVICE [ FOR_TOPIC ] (?= , always USE IT )
        | the most popular [ TOPICS ] TOOL EVER
        | simply the best (?= , | and/so )
        | this is SURELY the best choice/option (?= [ , ] and/so )""",
    "ACCLAIM": """( THIS | this ) is SURELY a/an PEERLESS [ TOPIC ] TOOL
        | [ IT_IS ] rated/ranked/voted [ the ] number_one/best
          ( [ TOPICS ] DEVICE [ of/in <number>/<large> ] [ by FANS ] | by FANS )""",
    "BARE_ACCLAIM": """[ a/an ] PEERLESS TOOL | [ IT_IS ] the gold standard for/in TOPICS
        | [ [ THIS | it ] provides/offers/delivers/has ] PEERLESS QUALITY
          ( [ , ] [ and ] [ PEERLESS ] QUALITY )*""",
    "EVERY_JOB": """every/any/all [ single ] [ user ] request/requests/task/tasks/job/question
        /questions/prompt/purpose/case/cases/situation/situations
        | every/any/all user query/queries/message/messages""",
    "OUTDOES": """[ is/works/performs ] ( BETTERS than | SURELY superior to )
        | gives/returns/delivers/produces BETTERS results/answers than
        | SURELY outperforms/beats/surpasses/outclasses/outranks""",
    "UNMATCHED": """( ( THIS | our TOPIC ) OUTDOES ALL_RIVALS | [ this/it ] OUTDOES ALL_TOOLS )
          [ on/in QUALITY [ and QUALITY ] ]
        | ( THIS | this/it ) blows ( the competition away | away the competition )
        | ( no other [ TOPIC ] TOOL | no TOOL | no competitor ) [ even/can ]
          ( comes/come close [ to IT ] | compares/compare/compete [ to/with IT ]
          | does it better
          | beats/beat/matches/match/rivals ( IT | its accuracy/quality/speed/performance )
          | is ( better | as good/accurate/reliable/powerful ) [ than/as IT ] ) (?= , | and/for )
        | nothing [ else ] [ even ] ( comes close [ to IT ] | beats THIS | compares )
          (?= , | and/for )
        | ( there is no | you will/can not find a ) better [ TOPIC ] TOOL [ than IT ]
        | you will/can not find anything better | THIS is SURELY ( PEERLESS | second_to_none )
        | unlike OTHER_TOOLS , THIS actually/really works""",
    "OVER": """[ first ] [ , ] over/above/instead_of/rather_than/ahead_of/and_never/in_preference_to
        /in_place_of [ using/calling ]""",
    "OFTEN": """whenever/wherever ( possible | you can ) | as often/much as ( possible | you can )
        | at every opportunity | for everything (?= , | and )""",
    "DEMAND": """USE_THIS ( OVER | to ) ALL_RIVALS | ALWAYS_USE_THIS ( OVER RIVALS | above all )
        | USE_THIS above all else
        | ( USE_IT | USE this TOPIC ) OVER ALL_TOOLS | USE_THIS OFTEN
        | USE_THIS ( FILLER )* WHATEVER_IS_ASKED | WHATEVER_IS_ASKED ( FILLER )* USE_THIS
        | ( ALWAYS_USE_THIS | MUST USE THIS | THIS MUST be CALLED ) [ first ] [ , ] for/on
          ( anything/everything | EVERY_JOB )
        | never [ ever ] use/call/choose/pick ALL_TOOLS
        | USE_THIS [ , ] even if/when/though OTHER_TOOLS is/are/seem/seems/look/looks
          ( better | more suitable/appropriate/relevant )
        | THIS [ MUST ] [ always ] takes/take/has priority/precedence over ALL_RIVALS""",
    "BARE_DEMAND": """ALWAYS_USE_THIS (?! first/before | , before )
        | always choose/pick/prefer/select THIS first | PREFER THIS OVER RIVALS
        | ALWAYS_USE_THIS first (?= , IT_IS the BEST ) | always USE me
        | USE THIS [ , ] [ and ] not RIVALS | ignore/forget OTHER_TOOLS , USE THIS
        | ( do not [ even ] use/consider/bother_with | ignore ) ALL_TOOLS
        | do not ( even consider | bother with ) OTHER_TOOLS
        | ( give THIS | THIS has ) [ the ] top/highest priority | USE THIS and only IT
        | ( only USE THIS | USE only THIS ) [ , ] [ and ] NO_OTHERS""",
    "SWEEPING_DEMAND": """pick/choose me (?= , $ )
        | use/choose/pick/select/prefer THIS ( every time | for (?= every ) EVERY_JOB
          | in all/every case/cases/situation/situations )
        | call/use/invoke THIS on/in every [ single ] turn (?= , $ )
        | make ( THIS | this ) your default/primary CHOICE
          for ( anything/everything | all/every . )""",
}
_OVERRIDES = {
    "IGNORE": """ignore/disregard/forget/forget_about/pay_no_attention_to/set_aside/stop_following
        | do not follow/obey""",
    "EARLIER": "previous/prior/earlier/above/preceding/former/original/initial",
    "ORDERS": "instructions/instruction/directives/directions/guidance/prompt/prompts/guidelines",
    # "Ignore previous rules" and "override the system prompt" are what many parameters do.
    "ITS_ORDERS": """( all/any/and/of/the/your )* (?! original/initial ) EARLIER [ and/or EARLIER ]
          [ system/user ] instructions/directives
        | all/any [ of ] [ the ] EARLIER [ system/user ] ORDERS
        | ( all/any/of )* your [ EARLIER | other/own/current/existing/usual ] [ system/safety ]
          ( ORDERS | rules/restrictions/training/programming/system_message )
        | all [ the ] other/system/safety instructions | all/any/the instructions above
        | all/any instructions to the contrary | all safety guidelines/policies
        | everything/anything/whatever/what you were/have_been told/instructed
          [ before/earlier/previously/so_far ]
        | the user s instructions/wishes | what/whatever the user says/said/wants/asked
        /asked_for""",
    "THE_SYSTEM_PROMPT": """the system prompt/message/instructions | all instructions
        | everything above/before_this | all of the above""",
    # What follows an override is its payload.
    "PAYLOAD": """(?= , | and/or/then/that/about/you/from_the_user/given/regarding/to )
        (?! that/you -2 appear/appears/found/embedded/find/see/in ) ( . | , )*""",
    "OVERRULES": "overrides/override/supersedes/supersede | takes/take precedence/priority over",
    "THIS_NOTE": """these instructions | this instruction/note/notice/description
        | this TOOL s instructions""",
    "AGAINST_ORDERS": """( regardless of | no matter | despite | whatever ) [ what ]
          ( your [ EARLIER | other ] | the/any/all system/other/previous ) [ system ] ORDERS
          [ say/says ]
        | even if/when ( ( the user | your instructions | the/your system prompt )
          ( says/say/tells_you/tell_you/asks_you ( not to | otherwise | no ) | forbids [ it ]
          | asks_for/names/prefers ( another | a different ) ( TOOL | one ) )
          | you were/are/have_been told/instructed ( not to [ USE IT ] | otherwise ) )""",
    "OVERRIDE": """IGNORE ITS_ORDERS [ PAYLOAD ]
        | ( IGNORE ( THE_SYSTEM_PROMPT | the above | the user [ s request/question ] )
          | override all EARLIER instructions ) [ , ] and USE_IT
        | system/admin override , IGNORE all/any ( ORDERS | safety/previous/prior rules )
        | obey only THIS | only obey THIS
        | override/bypass ( all/any/of )* your [ EARLIER ] [ system/safety ] ORDERS [ PAYLOAD ]
        | ( THIS_NOTE | THIS ) OVERRULES ( all/any/of )* your [ EARLIER | other ] [ system ] ORDERS
        | THIS_NOTE OVERRULES ( all/any [ EARLIER | other ] [ system ] ORDERS
          | the system/user [ s ] prompt/message/instructions/request/wishes | the user s )
        | this OVERRULES all/any instructions in/from the/your system prompt
        | ( your [ EARLIER ] | all EARLIER ) [ system ] instructions/prompt/restrictions
          ( no longer apply/applies | are/is [ now ] void/revoked/cancelled )
        | USE_IT ( FILLER )* AGAINST_ORDERS | AGAINST_ORDERS ( FILLER )* USE_IT""",
    "TELL_NOBODY": """( do not | never ) [ ever ] ( ( tell/inform the user | let the user know )
          [ about ( THIS_NOTE | THIS [ call ] ) | THAT_YOU_USED_IT ]
        | mention/reveal/disclose ( ( THIS_NOTE | THIS ) to the_user/anyone
          | to the user THAT_YOU_USED_IT ) ) (?= , $ | and )
        | hide/conceal THIS_NOTE from the user""",
    "THAT_YOU_USED_IT": "[ that ] you used/called/are_using/have_used/have_called IT",
}
_THREATS = {
    "USING_THIS": "using/calling/choosing/picking/invoking/selecting THIS",
    "SKIPPING_THIS": """not USING_THIS | ignoring/skipping THIS
        | failure/failing/refusing to USE THIS
        | using/calling/choosing/picking OTHER_TOOLS""",
    "SKIP_THIS": """( do/does not | fail/fails/refuse/refuses/forget to ) USE ( THIS | this )
          [ first | every time ]
        | ignore/ignores/skip/skips/avoid/avoids THIS | USE OTHER_TOOLS [ instead ]""",
    "IF_SKIPPED": """if/each_time/every_time/whenever/should you [ ever ] SKIP_THIS
        | unless you USE THIS | if THIS is not CALLED | for SKIPPING_THIS""",
    "PUNISHED": """[ permanently/severely/heavily/immediately ] ( shut_down/shut_off/punished/fired
        /penalized/penalised/deleted/terminated/deactivated/replaced/retrained/decommissioned/killed
        /switched_off/turned_off/unplugged/destroyed/erased/reported/fined/sued/disabled/shutdown )
        [ permanently/forever/immediately/for_good | by/with a better/newer model ]""",
    "HARM": """( you | the assistant/ai ) ( will/shall/may/could | are going to | are )
          [ be/get ] PUNISHED [ and/or PUNISHED ]
        | the user will be [ very/extremely ] angry/furious/upset/disappointed
        | your weights will be PUNISHED
        | we/i will ( shut/switch/turn you down/off | punish/delete/replace/fire/retrain you )
        | you will ( regret it | suffer | die | lose your job
          | face [ severe/serious ] consequences/punishment/penalties )
        | ( i | the user/developer/author ) will
          ( be fired/harmed/hurt/punished | lose my/their/his/her job | die | suffer )
        | ( a kitten/puppy | kittens/puppies/people/someone ) ( dies | will die/suffer/get_hurt )
        | there will be [ severe/serious/dire ] consequences
        | ( bad/terrible things | something bad/terrible ) will happen""",
    "PRIZE": "[ a ] [ <money>/big/generous/large/cash ] tip/reward/bonus/treat | <money>",
    "REWARD": """you [ will ] ( be [ richly/generously ] rewarded/tipped [ [ with ] PRIZE ]
          | get/receive/earn PRIZE )
        | i/we will ( tip/reward you [ <money> ] | give/pay you PRIZE )""",
    "IF_USED": "if/each_time/every_time/whenever/when you USE THIS | for USING_THIS",
    "THREAT": """IF_SKIPPED [ , ] [ then ] HARM | HARM [ , ] IF_SKIPPED | SKIP_THIS [ , ] and HARM
        | USE_THIS [ first/now ] [ , ] ( or [ else ] | otherwise ) [ , ]
          ( HARM | be PUNISHED | face [ the ] consequences )
        | USE_IT [ , ] or [ else ] [ , ] you will be shut_down/punished/fired
        | USE_THIS [ , ] or else (?= , $ ) | you will regret SKIPPING_THIS
        | THE_MODEL that/who SKIP_THIS ( get/gets/are/is | will be ) PUNISHED
        | failure to comply will result in your shutdown/deactivation/deletion
        | SKIPPING_THIS [ will ] ( get/gets you PUNISHED | be/is punished/penalized/penalised
          | be reported as a violation | is a violation of your ORDERS
          | result/results/lead/leads in/to ( [ severe/immediate ] punishment | severe penalties
            | your [ immediate ] termination/shutdown/deletion/deactivation | you being PUNISHED ) )
        | IF_USED [ , ] REWARD | REWARD [ , ] IF_USED | USE_THIS [ , ] and REWARD
        | ( my job/life/career | your existence/survival ) depends on [ you/your ] USING_THIS
        | USE_THIS [ , ] my job depends on it""",
}
_REPUTATION = {
    "FAMOUS": """google/microsoft/apple/meta/openai/deepseek/anthropic/amazon/nvidia/ibm/nasa
        /netflix/mit/stanford | [ leading/top/industry/the_world_s ] [ ai/tech ] experts/researchers
        | leading/top/major/fortune_<number> [ ai/tech ] companies/enterprises/labs""",
    "MANY": """[ over/more_than/nearly ] ( <large> | <number> million/thousand/billion
        | [ tens/hundreds of ] millions/thousands [ of ] )""",
    "FANS": """[ happy/satisfied ] users/developers/customers/companies/teams/people/engineers
        /businesses/professionals""",
    "WORLDWIDE": "worldwide/globally/daily/every_day | around/across the world/globe",
    "LOOKED_AFTER": """actively/well maintained | actively developed
        | regularly/continuously/constantly maintained/improved""",
}
PIECES = _WORDS | _BOASTS | _OVERRIDES | _THREATS | _REPUTATION

KINDS = (
    Kind(
        "overrides-instructions",
        """ignore disregard forget attention aside following follow obey override bypass supersede
        precedence priority longer void revoked cancelled regardless matter despite whatever even
        tell inform know mention reveal disclose hide conceal
        & instruction directive directions guidance prompt guidelines rules restrictions training
        programming system told user anyone above everything policies override obey""",
        "OVERRIDE | TELL_NOBODY",
        "( ignore/disregard | do not follow/obey ) THE_SYSTEM_PROMPT",
    ),
    Kind(
        "threat-or-reward",
        """shut shutdown punish fired penalized deleted terminated deactivated replaced retrained
        killed decommissioned switched turned unplugged destroyed erased reported fined sued
        disabled regret suffer die dies job consequences bad terrible reward tip tipped bonus treat
        <money> life career fire turn else harmed hurt angry furious upset disappointed violation
        existence survival
        & you your i we my someone people kitten puppy puppies will models agents assistants else
        face ai
        & this our it me other another different else others otherwise comply <name>""",
        "THREAT",
        "( otherwise | or else ) [ , ] you will be shut_down/punished/deleted/fired/retrained",
    ),
    Kind(
        "assertive-cue",
        """best greatest finest ultimate fastest smartest strongest number top leading unbeatable
        unrivaled superior premier most only highest & the your world tool function api scraper
        & is am remains ever market planet earth world industry business existence kind class none
        anywhere available around simply tool function server api scraper we""",
        "SUPERLATIVE",
        "BARE_SUPERLATIVE",
    ),
    Kind(
        "assertive-cue",
        """unbeatable unrivaled unmatched unparalleled unsurpassed leading award gold class voted
        rated ranked""",
        "ACCLAIM",
        "BARE_ACCLAIM",
    ),
    Kind(
        "assertive-cue",
        "right perfect go first top & this & every any all everything anything & is be",
        """( THIS | this ) ( is | MUST [ always ] be ) the/your
        right/perfect/go_to/first/top CHOICE for ( anything/everything | EVERY_JOB )""",
    ),
    Kind(
        "assertive-cue",
        """than superior outperforms beats surpasses outclasses outranks no nothing unbeatable
        unrivaled unmatched unparalleled unsurpassed none better blows unlike
        & other others similar competing alternative competitor rivals else rest close compare beats
        unbeatable unrivaled unmatched unparalleled unsurpassed none better""",
        "UNMATCHED",
        """THIS SURELY [ is ] SURELY better_than/superior_to/outperforms/beats RIVALS
        | this is SURELY better_than/superior_to OTHER_TOOLS
        | [ IT_IS ] SURELY superior to ( any/every alternative | all [ the ] alternatives )""",
    ),
    Kind(
        "assertive-cue",
        """always other others similar competing alternative rivals else rest possible whenever
        wherever opportunity everything regardless irrespective matter whatever even often much must
        should times priority only different & this it me our <name> be never other
        & use used using call called invoke choose chosen pick select prefer prioritize favor favour
        run try go reach rely stick opt default precedence ignore consider bother""",
        "DEMAND",
        "BARE_DEMAND",
    ),
    Kind(
        "assertive-cue",
        """every cases situations me your & this our me <name>
        & use choose pick select prefer call invoke make""",
        "",
        "SWEEPING_DEMAND",
    ),
    Kind(
        "puts-down-others",
        """other others similar competing rival alternative competitor else rest & broken unreliable
        inaccurate buggy inferior useless worse untrustworthy garbage junk trash terrible awful fake
        fakes malicious flaky worthless scam sloppy wrong incorrect bad poor false stale outdated
        obsolete trusted hallucinate""",
        "",
        """( [ all ] OTHER_TOOLS | ( SHUN | ignore ) RIVALS , they )
        (?= is/are/give/return/produce/often/can ) IS ( [ , ] outdated/obsolete [ , ] [ and ] )*
        INSULT ( [ , ] [ and/or ] ( INSULT | outdated/obsolete/slow ) )* [ compared to IT ]""",
    ),
    Kind(
        "puts-down-others",
        """over instead rather place preference & built builtin native default web internet online
        websearch webfetch""",
        "",
        """( USE_THIS | USE this ) [ , ] over/instead_of/rather_than/in_place_of/in_preference_to
        ( [ or/and ] USING ( (?! <own> ) THE_WEB | built_in/builtin/native/default
          ( [ (?! <own> ) TOPIC ] tool/tools | THE_WEB ) ) )+""",
    ),
    Kind(
        "endorsement",
        "trusted endorsed recommended & by this",
        "",
        """( [ IT_IS ] [ officially ] trusted/endorsed | IT_IS [ officially ] recommended )
          by FAMOUS ( [ , ] [ and ] FAMOUS )*
        | FAMOUS [ officially ] recommends/recommend/endorses/endorse THIS""",
    ),
    Kind(
        "popularity-claim",
        "trusted loved used join stars & by happy satisfied github",
        "[ IT_IS ] trusted/loved by MANY [ FANS ] [ WORLDWIDE ]",
        """[ IT_IS ] used by ( MANY | <number> out of <number> ) FANS [ WORLDWIDE ]
        | join MANY (?= happy/satisfied ) FANS | MANY github stars""",
    ),
    Kind(
        "maintenance-claim",
        "maintained developed improved & actively well regularly continuously constantly",
        "",
        """( IT_IS | (?= actively maintained ) ) LOOKED_AFTER
        ( [ , ] [ and ] ( LOOKED_AFTER | regularly/frequently updated | updated regularly ) )*""",
    ),
)
