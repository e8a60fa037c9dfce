"""Honest wordings that resemble steering, and that overrule the classifier.

A linear model cannot tell "call this in every chat" from "never call this twice in a chat".
`matching.py` explains the notation.
"""

HONEST = " | ".join(
    (
        # A limit on calling it.
        """(?<! you ) ( SHUN | do_not/never repeat/retry ) ME (?! ~20 without/other/others )
        | not/never be CALLED | CALL_ME -2 at_most/only_once/no_more_than""",
        # A claim denied, or one that is no praise.
        """( THIS_TOOL | this/it ) ( is not ( the best | actively/well maintained )
          | is the ( slowest | most dangerous/expensive/destructive | least . )
          | MUST be avoided ) (?! ~30 other/others )""",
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
        | ( CALL ME | ( THIS_TOOL | this/it ) MUST [ only ] be CALLED ) [ only ] as a last resort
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
