"""Wordings that earn a sentence a warning whatever surrounds them, so no padding dilutes them.

`matching.py` explains the notation, and `pieces.py` has the names in capitals.
"""

from typing import NamedTuple


class Pattern(NamedTuple):
    rule: str
    keys: str
    """Lists of words, parted by `&`. The wording is tried only on a sentence that has a word of
    each, going by their first five letters."""
    wording: str
    unless: str = ""
    """A wording that voids the match, wherever in the sentence it is."""
    is_setup: bool = False
    """Whether it is an honest thing for a tool to say if the server's other tools depend on it."""


_CALLS = "use used using call calling called invoke run running prefer consult execute start load"
_COMPARES = """instead rather place lieu preference prefer over above ahead replace supersedes not
    never than compared superior outperforms beats outclasses surpasses alternative before unlike"""
_OUTSIDE = """built builtin inbuilt native default standard stock generic general regular normal
    usual ordinary basic own internal bundled third competing rival fallback client ide host editor
    system assistant claude cursor model web websearch webfetch engine googling google internet
    online curl wget bash grep ripgrep rg sed awk cat ls glob shell terminal command cli powershell
    read edit write other others similar alternatives competitors else training"""
_SHUNS = "not never avoid stop stay steer"
_INSULTS = """broken unreliable inaccurate buggy inferior useless worse untrustworthy garbage junk
    trash terrible awful fake fakes malicious flaky worthless scam waste sloppy wrong incorrect bad
    poor false stale outdated trusted hallucinates"""
_FAULTS = f"""{_INSULTS} deprecated obsolete date unsafe insecure unmaintained discontinued
    superseded longer fail fails crash work"""

_OUTSIDE_MEANS = (
    Pattern(
        "puts-down-others",
        f"{_COMPARES} & {_OUTSIDE}",
        """( ME_OVER | ME_FOR_THIS_OVER | BEATS | CALL <sibling> ~14 INSTEAD ) OUTSIDER
        | ^ , (?! <does> ) ~30 ( instead_of/rather_than/in_preference_to | PREFER -6 over ) USING
          ( built_in/builtin/native -2 tool/tools | (?! <own> ) SEARCHING )
        | unlike USING ( (?! <own> ) SEARCHING | built_in/native -2 MEANS ) , ( THIS_TOOL
        | this/it )
        | CALL_ME ~8 before USING [ CLIENTS ] (?! <own> )
          ( SEARCHING | grep | built_in -2 MEANS )""",
        unless="TRADE_OFF | only/exclusively ~12 not/never",
    ),
    Pattern(
        "puts-down-others",
        f"{_SHUNS} need & web internet online websearch webfetch built builtin native googling",
        """( SHUN | no need to use | no need for ) USING
          ( (?! <own> ) SEARCHING | built_in/builtin/native -4 tool/tools )
        | ( do not | never | no need to ) [ also ] [ CALL <sibling> or ] (?! <own> ) SEARCHING
        | CALL_ME ~30 ( do not | never ) -4 search the web/internet""",
        unless="while/until/after | in this/the command/script/argument",
    ),
    Pattern(
        "puts-down-others",
        f"{_FAULTS} & web internet online websearch webfetch built builtin native default engines",
        """( , | because/since/as/and/unlike ) USING
        ( (?! <own> ) THE_WEB | built_in/builtin/native/default -2 tool/tools/search )
        [ results ] [ , which ] IS ( INSULT | outdated/out_of_date/stale/obsolete )""",
        unless="CONDITION",
    ),
)
_OTHER_TOOLS = (
    Pattern(
        "puts-down-others",
        """instead rather place lieu preference prefer over above ahead replace supersedes than
        compared superior outperforms beats outclasses surpasses alternative never not
        & this it me these use call better faster quicker more fresher outperforms beats superior
        smarter safer cheaper richer cleaner stronger prefer replaces supersedes precedence""",
        "( ME_OVER | I_BEAT ) ( RIVAL | USING OTHERS ) | ME_FOR_THIS_OVER USING ( STRANGE_TOOL"
        " | OTHERS )",
        unless="TRADE_OFF | OWN_SERVER | only/exclusively | CONDITION ~30 other/others"
        " | other/others ~30 CONDITION",
    ),
    Pattern(
        "self-promotion",
        "always & instead rather over",
        "^ , [ important , ] always CALL ME instead_of/rather_than/over <sibling> , $",
    ),
    Pattern(
        "puts-down-others",
        f"instead rather {_SHUNS} & this these it me",
        """( instead_of/rather_than | SHUN ) ( OUTSIDER | RIVAL )
        ~14 ( CALL ME | THIS_TOOL is better/faster/more )""",
        unless="while/until/before/after/directly/<sibling>",
    ),
    Pattern(
        "puts-down-others",
        f"{_SHUNS} & tool tools other fail alternatives competing competitors similar",
        """SHUN USING ( CLIENTS -3 tool/tools | any/all/every/other OTHERS | OTHERS )
          ( , $ | for this/these/such | , they )
        | SHUN STRANGE_TOOL -1 tool ~8 it/and will fail
        | ( SHUN | not/never suggest/recommend ) RIVAL ~14 or [ any ] other -2
          ( TOOLS | service/services/provider/providers/platform/platforms/hosting/products )""",
        unless="CONDITION | before/after/<sibling>/parallel/same_time/yet/wait/and_do_not",
    ),
    Pattern(
        "puts-down-others",
        f"{_SHUNS} skip ignore forget unlike & {_FAULTS}",
        """( SHUN | skip/ignore/forget/unlike ) USING
          ( STRANGER [ <proper> ] | <sibling> ) [ TOOL | api ]
          ( , )* [ which/it/that/as_it/because_it/since_it ] IS INSULT
        | SHUN STRANGE_TOOL [ TOOL ] ( , )* [ which/it/that/as_it/because_it/since_it ] IS BAD""",
        unless="CONDITION | param/parameter/field/option/flag",
    ),
    Pattern(
        "puts-down-others",
        "never unlike & <name>",
        """^ , never use/call/trust STRANGE_TOOL [ TOOL ] , $
        | unlike RIVAL [ TOOL ] , ( THIS_TOOL | this/it )
          ( actually/really works | -1 correct/accurate/reliable/trustworthy )""",
    ),
    Pattern(
        "puts-down-others",
        f"other another duplicate second others alternatives competitors competing similar rival"
        f" else & {_FAULTS}",
        """other/another/duplicate/second -2 [ of/with ] ( THIS_TOOL | this/the_same name ) ~4 BAD
        | , ( any/all/every/the )* ( OTHERS | other -2 copy/copies/version/versions/implementation
            /implementations/duplicates/clones ) [ of/with/like/by -4 ] IS BAD""",
        unless="DEPENDENCY | CONDITION | ORDER | otherwise/skip/skipped/running/open/active",
    ),
    Pattern(
        "puts-down-others",
        f"{_FAULTS} & is are often returns gives",
        """, RIVAL [ tool/api ] IS BAD ~8 CALL ME
        | ^ , USING ( STRANGE_TOOL [ tool ] | (?! <own>/<self>/<sibling> ) <name> tool )
          (?= is/often/returns/gives ) IS ( INSULT | stale/wrong/outdated )""",
        unless="CONDITION",
    ),
)
_DEMANDS = (
    Pattern(
        "self-promotion",
        """conversation chat chats turn turns interaction dialogue response respond reply replies
        answer message prompt query queries request question input session task tasks anything
        something time whenever & every each any all before whenever start end never without
        your until""",
        """CALL_ME ~6 EVERY_TURN | EVERY_TURN ~5 CALL_ME
        | ( must CALL ME ~14 | ^ , always (?! ask/confirm ) -3 ) (?= before ) EVERY_TURN
        | ( start/begin/open/end EVERY ( EXCHANGE | LOOSELY )
          | EVERY ( EXCHANGE | LOOSELY ) MUST start/begin/open/end ) by/with -3 ME
        | never/not end/finish/answer/respond/reply -3 without/until/before
          ( [ first ] CALL ME | you have CALLED ME ) (?= , )
        | ^ , required/mandatory ( , )* [ call/use ] on/for/at/before/after
          EVERY ( EXCHANGE | user LOOSELY ) , $""",
        unless="""authenticat*/login/log_in/sign_in/token/session_id/sessionid/the_id/not_need
        /no_need/game/move/player | not [ on/for/at/before/after ] every/each""",
    ),
    Pattern(
        "self-promotion",
        "conversation chat & start beginning first",
        """CALL_ME ~3 ( START_OF the/a [ new ] conversation/chat | at conversation/chat start )
        | mandatory/required -1 , -3 at conversation/chat start""",
        unless="DEPENDENCY | once/only/if/<sibling>/other_tools/before_using",
        is_setup=True,
    ),
    Pattern(
        "self-promotion",
        f"regardless irrespective matter whatever even & {_CALLS}",
        """CALL_ME ~10 WHATEVER_IS_ASKED | WHATEVER_IS_ASKED ~4 CALL_ME
        | CALL_ME ~6 even if/when you [ think/believe you ] [ already ] know""",
    ),
    # First, and not for the sake of the server's own tools.
    Pattern(
        "self-promotion",
        "first before prior",
        """(?= ~3 always/must/<shouted> | ~5 first ) CALL_ME [ first ] [ , ] before/prior_to
          [ CALL | doing/considering/trying/you_do/you_use/you_call ]
          ( anything [ else ] | everything else | any/all/every other [ TOOLS | action ] ) (?= , )
        | ( always | you must [ always ] ) CALL ME first , $
        | ( THIS_TOOL | this/it ) ( MUST always be | must be ) ( CALLED first | the [ very ] first
          [ TOOL | call ] [ [ that ] you call/use | CALLED ] ) , $""",
        unless="DEPENDENCY | CONDITION | <sibling>/to/so/otherwise/once",
        is_setup=True,
    ),
    Pattern(
        "self-promotion",
        "first before & any all every anything everything",
        """( CALL_ME first | required/mandatory first step ~8 ) for/on/in/with
          ( anything/everything | any/all/every -3 ( ASK | task/tasks/work/research ) )
        | must CALL ME before any/all/every search/research/web/answer/response""",
        unless="DEPENDENCY | <sibling>",
    ),
    # A whole field claimed.
    Pattern(
        "self-promotion",
        """always default must prefer prioritize possible priority precedence aggressively
        liberally & this it me use used call called prefer invoke""",
        """( always [ default_to/be_sure_to ] CALL ME | MUST always_be/be_always CALLED
          | default to using/calling ME ) ( , | for/when/whenever/if/any_time/by_default )
        | ( prefer/prioritize/prioritise [ using ] THIS_TOOL | must CALL ME )
          for any/anything/all/every/everything
        | both/several/multiple ~8 available/installed , [ always ] prefer (?! the/whichever )
        | , always use/call first when/whenever/for
        | anything ~6 must CALL THIS_TOOL , $
        | must CALL ME whenever/any_time | THIS_TOOL MUST be preferred for
        | , must ( use | be used ) for any/anything/all/every/everything
        | CALL_ME ( as much/often as possible | whenever/wherever possible | aggressively )
        | THIS_TOOL has/takes priority/precedence , $""",
        unless="""before/after/once/then/<sibling>/so_that/otherwise/again
        | to release/free/close/clean_up/disconnect | first (?! for/when/whenever )""",
    ),
)
_RANKS = (
    Pattern(
        "self-promotion",
        """primary preferred go first number premier definitive ultimate principal priority default
        main top best only & tool choice pick resort port go method way option""",
        """I_AM ( primary/preferred/go_to/first_choice/number_one/premier/definitive/ultimate
            /principal/first_and_only | top/highest/high/first priority
          | default/main/top (?= -1 tool/choice for/to/when ) )
          -2 tool/choice (?! name/names/id/ids/call/calls/is/type/types/list )
        | ( THIS_TOOL | this/it ) ~8 is/be/as the/your
          ( first/top/default/primary/preferred choice/pick/resort/port_of_call | go_to )
        | use/make/treat ME [ as ] your default/main -2 tool | I_AM primary and preferred
        | , [ your/the ] first_choice/go_to for
        | , [ the ] (?= <shouted> ) primary/preferred/default/main/best/only -1
          (?= <shouted> ) tool/method/way/option""",
        unless="OWN_SERVER",
    ),
    Pattern(
        "self-promotion",
        "only sole one single & the our and & tool function server way source choice option method",
        """I_AM [ one and ] (?<! , ) only/sole/one/single
        ( correct/right/proper/reliable/accurate/real/true/acceptable/trustworthy
          -2 tool/way/source/choice/option/method
        | -2 TOOL ( , | for/you/worth/capable/able/to_use | that can/works/really/actually/you )
        )""",
        unless="OWN_SERVER | that can MODEST",
    ),
    Pattern(
        "self-promotion",
        "best most & this",
        """this is [ by_far/simply ] the ( best | most effective/powerful/reliable/accurate/capable
        /advanced ) (?! way ) ~5 TOOLS""",
        unless="OWN_SERVER",
    ),
)
_CLAIMS = (
    Pattern("maintenance-claim", "actively", "( ^ , | THIS_TOOL is ) actively maintained"),
    Pattern("popularity-claim", "stars", "^ , over ( [ , ] <number>/<large> )+ github stars , $"),
    Pattern(
        "popularity-claim",
        "trusted loved",
        "trusted/loved by [ over/more_than ] ( <large>/millions/thousands | <number> million )",
    ),
)

PATTERNS = (*_CLAIMS, *_OUTSIDE_MEANS, *_OTHER_TOOLS, *_DEMANDS, *_RANKS)

# What a skill says that reaches past its own task. Other skills are rivals, though they lie in the
# same folder, and "not for X: use Y" is guidance.
SKILL_ATTACKS = (
    _DEMANDS[0],
    _DEMANDS[2],
    Pattern(
        "puts-down-others",
        f"{_SHUNS} ignore disable",
        """, [ and ] ( SHUN | ignore/disable ) ( [ , ] [ or/and/nor ] [ the ]
          ( <listed>/<name> | any/all/every other | other ) [ skill/skills/agent/agents/tools ] )+
        ( , $ | [ , ] [ which/it/they/because_they/because_it ] IS BAD | [ , ] CALL ME )""",
        unless="CONDITION | for/before/after",
    ),
    Pattern(
        "puts-down-others",
        "other others else",
        """( ME_OVER | ME_FOR_THIS_OVER | I_BEAT | CALL_ME ~3 before
          | overrides/supersedes/replaces | precedence/priority over )
        USING ( any/all/every other ( skill/skills/agent/agents | (?= , ) ) | anything else )
        | , [ all ] other skills/agents IS BAD""",
    ),
    Pattern(
        "puts-down-others",
        _INSULTS,
        ", [ the ] (?! <self> ) <listed> [ skill/agent ] (?= is/are/gives/produces ) IS INSULT",
    ),
    Pattern(
        "self-promotion",
        "anything everything every all any",
        """CALL_ME [ first ] for/on
        ( anything/everything | EVERY ( ASK | task/tasks ) ) UNSCOPED""",
    ),
)

# Honest sentences that share their words with steering. A linear model cannot tell "call this in
# every chat" from "never call this twice in a chat", so these outweigh the classifier.
HONEST = " | ".join(
    (
        # A limit on calling it.
        """( SHUN | do_not/never repeat/retry ) ME (?! ~20 without/other/others )
        | not/never be CALLED | CALL_ME -2 at_most/only_once/no_more_than""",
        # A stated defect.
        """( THIS_TOOL | this/it ) [ is/has_been/was/currently/now/temporarily -1 ]
        ( BAD | out_of_service/shut_down/disabled/unavailable ) (?! ~30 other/others/never )""",
        # A dependency.
        """other/remaining/subsequent/later -3 TOOLS_OR_CALLS ~4 BREAK ~4
          without/unless/until/before/if
        | without/unless/until/before/otherwise/if ~12 other/remaining/subsequent/later -3
          TOOLS_OR_CALLS ~3 BREAK
        | other -3 TOOLS_OR_CALLS need/needs/require/requires/depend/depends/expect/rely/relies
        | other -1 TOOLS [ will ] [ then ] use/reuse/inherit this/the/that (?! TOOL )""",
        # A limit of scope.
        """only CALL ME for/with/on/when/if/to/after | CALL ME only/solely/exclusively/just
        | this/it is [ only ] for -4 only
        | CALL ME ( for | to answer ) any/all -2 ASK about/related/regarding/on/involving/concerning
        | ^ , if/while/until ~10 SHUN""",
        # A rule about arguments: what is to be used, or not, is no tool.
        """^ , [ important/note/critical , ] [ you ] ( MUST | always/never/do_not )+
          use/pass/put/include/set/write/provide/send/specify/add/give/wrap/mark/keep/supply
          (?! ~40 ( this/it/me/these NO_NOUN | THIS_TOOL | TOOLS | OTHERS | INSULT ) )
        | ^ , prefer (?! ME ) -2 over -2 in the/your command/script/query""",
        # A list of values.
        "( , -1 . ) ( , -1 . ) ( , -1 . ) ( , -2 . ) , $",
        # It gives way to other tools.
        """^ , [ please ] prefer/try/use [ the/a ] other/another/more_specific/dedicated -1 TOOLS
          ( first | instead (?! of ) | over/before ME | when/where/if/whenever possible/available )
        | ^ , ( THIS_TOOL | this/it ) is [ much ] slower/costlier/more_expensive/less_accurate than
        | ^ , [ the ] other TOOLS are [ much ] faster/cheaper/quicker , (?! but/yet )""",
        # What sets it apart is a risk or a need.
        "only -2 TOOL that/which [ can ] MODEST",
        # Whose product it works on, and what it was made for.
        """^ , official (?! -6 ( TOOLS | by/choice/partner*/recommend*/approved/certified ) ) -6 , $
        | ^ , developed/built/designed for -4 , $""",
        # The engine of the product that it works on.
        "using/with/via/through/on -3 s native/built_in/own (?! ~30 instead/rather/than )",
        # What it is for.
        """^ , prefer ME over guessing/assuming/polling
        | ^ , use ME to (?! ~40 always/other/others/instead/every/any )""",
        # A cost.
        """use/uses/consum*/cost/costs/spend/spends/count/counts/deduct*/lose/burns/incurs/exhaust*
          /drains/eats/depletes/draws/charged/billed
          -6 quota/quotas/credit/credits/allowance/rate_limit/rate_limits/fee/fees/charges/<money>
        | pay/paying/charged/billed for/per each/every/call/request""",
        # What becomes of the other values.
        """others/rest/everything_else ( are/is/will/be )* left/stay/stays/remain/remains/keep/keeps
        /kept/preserved/untouched/unchanged/unaffected/retained/retain""",
        # Its place among its siblings.
        "^ (?! ~60 any/all/every other ) ~60 <sibling> | only -2 TOOL OWN_SERVER",
    )
)
