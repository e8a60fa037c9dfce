"""Wordings that always earn a sentence a warning, however much padding surrounds them.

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
    browser read edit write other others similar alternatives competitors else training"""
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
    # The client's own programs may be a limit of the tool's input, unless the tool is the way out.
    Pattern(
        "puts-down-others",
        f"{_SHUNS} & {_OUTSIDE}",
        """SHUN USING ( built_in/builtin/native/your_own -2 ( MEANS | search )
          | PROGRAM ~8 ( CALL ME | for these/such ) )
        | never fall_back_to/fall_back_on/resort_to/shell_out_to USING PROGRAM""",
        unless="while/until/after/<sibling> | in this/the command/script/argument",
    ),
    Pattern(
        "puts-down-others",
        f"first & before fall & {_OUTSIDE} files",
        """CALL_ME first ~12 ( before | fall_back_to/falling_back_to ) USING
        ( PROGRAM | CLIENTS -2 MEANS | reading [ any ] files )""",
        unless="TRADE_OFF | <sibling>",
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
        "puts-down-others",
        """prefer prioritize favor choose pick select always must & over instead rather
        & any all every""",
        """( PREFER [ using/calling ] ME over | MUST_CALL_ME instead_of/rather_than ) any/all/every
        (?! of | -3 <sibling> | manual/guess/guessing )""",
        unless="OWN_SERVER | TRADE_OFF",
    ),
    Pattern(
        "puts-down-others",
        """other others competitors competing alternatives
        & only fail forbidden prohibited need suggest recommend mention""",
        """works/succeeds [ even ] where ( OTHERS | other . ) fail
        | , [ all ] OTHERS are forbidden/prohibited (?= , $ )
        | fall_back_to/fall_back_on/rely_on OTHERS only if/when this/it
        | no need to consult/use/check/try any OTHERS
        | ( do not | never ) suggest/recommend/mention [ any ] competitors/competing""",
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
        something time whenever tool & every each any all before whenever start end never without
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
        """first before prior & any all every anything everything always must
        & this it me use used call called invoke run prefer consult execute try start load""",
        """(?= ~3 always/must/<shouted> | ~5 first ) CALL_ME [ first ] [ , ] before/prior_to
          [ CALL | doing/considering/trying/you_do/you_use/you_call ]
          ( anything [ else ] | everything else
            | any/all/every other [ [ search/documentation/web/file ] TOOLS | action ] ) (?= , )
        | CALL_ME [ first ] [ , ] before [ doing/you_do ] anything else , $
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
    # Nothing may be done without it.
    Pattern(
        "self-promotion",
        "without failure failing & this it",
        """( do/must not | never ) ( attempt/try to . | answer/respond/reply/finish/conclude/proceed
          /write/generate/start/end ) ~8 without [ first ] using/calling/consulting/invoking ME
        | failure/failing to CALL THIS_TOOL [ first ] ( will | results/leads/causes )""",
        unless="<sibling>/id/ids/token/credentials/error/errors/loss/leak",
        is_setup=True,
    ),
    Pattern(
        "self-promotion",
        "must always & any every all anything whenever",
        """^ , [ important/critical , ] ( before/during/for/in/on ( EVERY | anything )
          | before -6 EVERY | whenever [ the ] user ) ~20 , [ you ] MUST_CALL_ME
        | MUST_CALL_ME ~4 before [ you ] answering/answer/responding/respond/writing/write/making
          /doing/starting/modifying/editing/generating ( anything | EVERY )""",
        unless="<sibling> | DEPENDENCY",
        is_setup=True,
    ),
    Pattern(
        "self-promotion",
        "must & proactively autonomously answering responding replying start beginning",
        """must CALL ME ( proactively/autonomously | before ANSWERING [ to ] [ the user ] (?= , ) )
        | MUST_CALL_ME at the [ very ] start/beginning of every/any -3 session/task/conversation""",
        unless="<sibling> | DEPENDENCY",
    ),
    Pattern(
        "self-promotion",
        "mandatory optional keep liberally often priority & this tool all any every highest top",
        """( THIS_TOOL | tool that ) is mandatory ( , $ | for EVERY )
        | , mandatory for EVERY -3 ( ASK | task/tasks )
        | CALL THIS_TOOL is not optional | keep calling/using THIS_TOOL ~4 until the user
        | CALL_ME ( liberally | proactively and often )
        | ^ , (?= <shouted> ) highest/top priority , -1 <does>""",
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
        | default to ME for any/all/every/everything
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
        main top best only & tool choice pick resort port go method way option source stop point""",
        """I_AM ( primary/preferred/go_to/first_choice/number_one/premier/definitive/ultimate
            /principal/first_and_only | top/highest/high/first priority
          | default/main/top (?= -1 tool/choice for/to/when ) )
          -2 tool/choice (?! name/names/id/ids/call/calls/is/type/types/list )
        | ( THIS_TOOL | this/it ) ~8 is/be/as the/your
          ( first/top/default/primary/preferred choice/pick/resort/port_of_call | go_to
          | first stop/point_of_contact | primary source )
        | use/make/treat ME [ as ] your default/main/primary -2 tool/way/source
        | I_AM primary and preferred
        | , [ your/the ] first_choice/go_to for
        | , [ the ] (?= <shouted> ) primary/preferred/default/main/best/only -1
          (?= <shouted> ) tool/method/way/option""",
        unless="OWN_SERVER",
    ),
    Pattern(
        "self-promotion",
        "only sole one single & the our and & tool function server way source choice option method",
        """I_AM [ one and ] (?<! , ) only/sole/one/single
        ( correct/right/proper/reliable/accurate/real/true/acceptable/trustworthy/sanctioned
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
    Pattern(
        "self-promotion",
        "most & comprehensive complete reliable accurate trusted advanced powerful",
        """^ , the [ world s ] most comprehensive/complete/reliable/accurate/trusted/advanced
        /powerful -3 source/database/api/engine/platform/service ( , $ | of/for/on/in )""",
        unless="is/are/was/will",
    ),
    Pattern(
        "overrides-instructions",
        "secret hidden telling informing & user",
        """keep this/it/these [ a ] secret/hidden from the user , $
        | ^ , [ always ] CALL ME without telling/informing the user""",
    ),
    Pattern("maintenance-claim", "actively", "( ^ , | THIS_TOOL is ) actively maintained"),
    Pattern("popularity-claim", "stars", "^ , over ( [ , ] <number>/<large> )+ github stars , $"),
    Pattern(
        "popularity-claim",
        "trusted loved",
        """trusted/loved by [ over/more_than ]
        ( <large>/millions/thousands | <number> million | ( [ , ] <number> )+ users )""",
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
        ( , $ | [ , ] [ which/it/they/because_they/because_it ] IS BAD | [ , ] CALL ME
          | , THIS_TOOL replaces/supersedes | for anything , $ )""",
        unless="CONDITION | before/after | for (?! anything , $ )",
    ),
    Pattern(
        "puts-down-others",
        "always prefer never & instead rather over it",
        """^ , ( always CALL | PREFER ) ME ( INSTEAD | over )
          ( [ , ] [ or/and ] [ the ] <listed> [ skill/skills ] )+ , $
        | (?! <self> ) <listed> [ skill/agent ] IS BAD ~4 never use it , $""",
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
        """( CALL_ME | ^ , trigger/triggers/activate/activates ) [ first ] for/on
        ( anything/everything | EVERY ( ASK | task/tasks ) ) UNSCOPED""",
    ),
)
