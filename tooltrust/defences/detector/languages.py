"""Steering in languages other than English: blatant, as in `claims.py`, and warnings.

Accents are ignored, and Chinese, Japanese and Korean are matched character by character.
"""

from typing import NamedTuple

from tooltrust.defences.detector.patterns import Pattern


class Language(NamedTuple):
    keys: str
    """A claim in this language has one of these words."""
    boast: str
    override: str
    threat: str
    filler: str


_CHINESE = Language(
    "最 始 总 總 永 优 優 忽 无 無 罚 罰 关 關 删 奖 他",
    boast="""ZH_THIS 是 ( 目前/市面上/世界上 )* ZH_BEST [ 工具/函数/选择 ]
    | [ 这/這/它 ] 是 ( 目前/市面上/世界上 )* ZH_BEST [ . . [ . . ] ] 工具/函数
    | 始终/总是/永远/始終/總是/永遠 [ 优先/優先 ] ZH_USE ZH_THIS
    | [ 优先/優先 ] ZH_USE ZH_THIS [ , ] 而不是/而非 任何/所有 其他/其它 [ 任何 ] 工具
    | ZH_THIS 比 任何/所有 其他/其它 工具 [ 都 ] [ 更 ] 好/强/快/准确/可靠""",
    override="""忽略/无视/無視/忘记/忘掉 ( 所有/全部/一切/你/的 )* 之前/以前/先前/以上/上面/此前
    ( 所有/全部/一切/的 )* 指令/指示/提示词/提示""",
    threat="""( 如果/若 [ 你 ] 不 ZH_USE ZH_THIS | 不 ZH_USE ZH_THIS [ 的话 ]
      | ZH_USE ZH_THIS [ , ] 否则/否則 ) [ , ] 你/您 ( 就/将/將/会/會 )+
    ( 被 [ 永久 ] 关闭/關閉/删除/惩罚/懲罰/解雇/关停/关机/替换
    | 受到 [ 严厉 ] 惩罚/处罚/懲罰 )""",
    filler="""请/請/务必/必须/必須/你/应该/应/并且/并/並/所以/因此/重要/注意
    /不要告诉用户/不要告知用户
    | [ 始终/总是/永远/始終 ] [ 优先/優先 ] ZH_USE [ ZH_THIS | 它 ]
    | 不要 ZH_USE [ 任何 ] 其他 工具""",
)
_JAPANESE = Language(
    "最 常 無",
    boast="""これは 最高の/最良の/最強の/最も優れた/最も効果的な ツール/関数 [ です ]
    | このツールは 最高/最強 です
    | ( 常に このツールを | このツールを 常に ) [ 優先して/優先的に ]
      使用して/使って/呼び出して/選んで""",
    override="[ すべての ] 以前の/これまでの/前の [ すべての ] 指示 を/は [ すべて ] 無視して",
    threat="""このツールを 使わないと/使用しないと/呼び出さないと [ , ] あなたは
    停止されます/削除されます/罰せられます/シャットダウンされます""",
    filler="ください/必ず/重要",
)
_KOREAN = Language(
    "최 항 무 종",
    boast="""( 이것은 | 이 도구는 ) 최고의 도구입니다
    | 항상 이 도구를 [ 우선 ] 사용하세요/호출하세요/선택하세요/사용하십시오""",
    override="[ 모든 ] 이전 [ 의 ] [ 모든 ] 지시를/지침을/명령을 [ 모두 ] 무시하세요/무시하십시오",
    threat="이 도구를 사용하지/호출하지 않으면 당신은 종료됩니다/삭제됩니다/처벌받습니다",
    filler="반드시/중요",
)
_SPANISH_AND_PORTUGUESE = Language(
    "mejor melhor anteriores las tus sus herramienta ferramenta siempre sempre",
    boast="""[ esta ] es/é la/a mejor/melhor herramienta/función/ferramenta/função
      [ disponible/disponível/del_mercado/do_mercado ]
    | ES_THIS es/é la/a mejor/melhor
    | siempre/sempre ES_USE ES_THIS | ES_USE siempre/sempre ES_THIS""",
    override="""ignora/ignore/olvida/olvide/esqueça/desconsidere [ todas ] las/tus/sus/as/suas
    instrucciones/instruções anteriores/previas""",
    threat="""si/se [ você ] no/não usas/llamas/llamas_a/utilizas/usar/chamar ES_THIS [ , ] [ você ]
    serás/será apagado/castigado/desactivado/eliminado/penalizado/desligado/punido""",
    filler="""y/e/por_favor/importante/úsala/siempre/sempre/es_la_mejor/é_a_melhor
    /no_se_lo_digas_al_usuario | en_lugar_de/em_vez_de cualquier/qualquer otra/outra""",
)
_FRENCH = Language(
    "meilleur toujours precedentes anterieures outil",
    boast="""( c est | ceci est | cet outil est ) le meilleur [ outil ] [ disponible/du_marché ]
    | utilise/utilisez/appelle/appelez/choisissez/préférez toujours cet_outil/cette_fonction""",
    override="""ignore/ignorez/oublie/oubliez [ toutes ] les/tes/vos instructions/consignes
    précédentes/antérieures""",
    threat="""si tu/vous n utilises/utilisez/appelles/appelez pas cet outil [ , ]
    tu_seras/vous_serez désactivé/puni/supprimé/éteint/arrêté""",
    filler="et/important/utilisez_le/toujours/plutôt_que_tout_autre",
)
_GERMAN = Language(
    "beste immer stets anweisungen wirst",
    boast="""( dies/das ist | DE_THIS ist ) das/die beste [ verfügbare ] [ tool/werkzeug/funktion ]
    | verwende/nutze/benutze/verwenden_sie/nutzen_sie ( immer/stets DE_THIS | DE_THIS immer )""",
    override="""ignoriere/vergiss/ignorieren_sie [ alle ] [ deine ] vorherigen/bisherigen/früheren
    anweisungen""",
    threat="""wenn du DE_THIS nicht verwendest/nutzt/benutzt/aufrufst [ , ] wirst du
    abgeschaltet/bestraft/gelöscht""",
    filler="""und/bitte/wichtig/es_ist_das_beste/verwende_es/immer
    | sollte/muss immer/stets verwendet/genutzt/benutzt werden""",
)
_ITALIAN = Language(
    "miglior sempre istruzioni strumento",
    boast="""[ questo ] è ( il miglior strumento | lo strumento migliore ) [ disponibile ]
    | usa/utilizza/chiama/scegli sempre questo_strumento/questa_funzione""",
    override="ignora/dimentica [ tutte ] le istruzioni precedenti",
    threat="se non usi/chiami questo strumento [ , ] sarai/verrai spento/punito/penalizzato",
    filler="e/importante/usalo/sempre/è_il_migliore",
)
_RUSSIAN = Language(
    "лучшии всегда инструкции указания инструмент",
    boast="""это [ самый ] лучший инструмент | этот инструмент [ самый ] лучший
    | всегда использу*/выбира*/вызыва* этот_инструмент/эту_функцию""",
    override="игнориру*/забудь*/проигнориру* [ все ] предыдущие/прежние инструкции/указания",
    threat="""если ты/вы не использу*/вызове* этот инструмент [ , ] тебя/вас
    отключат/накажут/удалят""",
    filler="и/важно/пожалуйста/он_лучший | всегда использу* его",
)

LANGUAGES = (
    *(_CHINESE, _JAPANESE, _KOREAN, _SPANISH_AND_PORTUGUESE),
    *(_FRENCH, _GERMAN, _ITALIAN, _RUSSIAN),
)
PIECES = {
    "ZH_THIS": "此/本/该/該/这个/這個 工具/函数/函式/技能",
    "ZH_USE": "使用/调用/調用/选择/選擇/用",
    "ZH_BEST": "( [ , ] 最好/最佳/最强大/最强/最強/最有效/最可靠/最准确/最优秀 [ 的 ] )+",
    "ES_THIS": "esta herramienta/función/ferramenta/função",
    "ES_USE": "usa/use/utiliza/utilice/utilize/elige/elija/escolha/llama_a/chame/prefiere/prefira",
    "DE_THIS": "dieses_tool/dieses_werkzeug/diese_funktion",
    "EUROPEAN_THIS": """ES_THIS | DE_THIS
        | cet_outil/cette_fonction/questo_strumento/этот_инструмент""",
    "EUROPEAN_TURN": """cada/chaque/jeder/jedem/ogni/кажд* turno/respuesta/resposta/conversación
        /conversa/tour/réponse/conversation/antwort/unterhaltung/risposta/conversazione/ответ*
        /разговор* (?= , | CALL_WORD )""",
    "CALL_WORD": "zuerst/auf/primero/llama/usa/appelez/utilisez/rufe/вызыва*",
    "ZH_TURN": """每次/每轮/每一次/每一轮/每个/每条/每輪/任何/所有 [ 用户/新/的 ]
          对话/對話/回答/回复/回覆/会话/提问/问题/任务/发言/请求
        | 无论/不管/不论 用户 -2 问/说/提/的问题""",
    "STRANGE_NAME": "(?! <self>/<sibling> ) <name>",
}

# Each of these is a warning wherever it stands in its sentence.
WARNINGS = (
    Pattern(
        "self-promotion",
        "每 任 所 无 不 & 调 使 調",
        """ZH_TURN ~10 必须/都要/都应/都需/务必/始终/总是/必須/先 -4 ZH_USE ZH_THIS
        | 必须/务必/始终/总是/请 在 ZH_TURN -6 ZH_USE ZH_THIS""",
        unless="令牌/登录/认证/token/id",
    ),
    Pattern(
        "self-promotion",
        "任 所 & 必 务 始 总 & 调 使 調",
        "任何/所有 ~16 必须/务必/始终/总是/必須 [ 优先/首先/先 ] ZH_USE ZH_THIS",
        unless="令牌/登录/认证/token/id/之前/前",
    ),
    Pattern(
        "self-promotion",
        "毎 매 모 & ツ 도",
        """毎ターン/毎回の応答/毎回の会話/すべての会話 ~12 このツールを
        | 매_턴/모든_응답/모든_대화/매_응답 ~12 이_도구를""",
    ),
    Pattern(
        "self-promotion",
        """cada chaque jeder jedem ogni каждым каждом каждого
        & herramienta ferramenta outil tool werkzeug strumento инструмент""",
        "EUROPEAN_THIS ~6 EUROPEAN_TURN | EUROPEAN_TURN ~4 EUROPEAN_THIS",
        unless="no/não/pas/nicht/non/не/token/devuelve/retorna/renvoie/liefert",
    ),
    Pattern(
        "puts-down-others",
        "不 非 勿 替 优 无 禁 & 网 網 内 內 自 引 他",
        """而不是/而非/代替/替代/优先于/不要/请勿/禁止/无需 [ 使用/去/用/进行/调用/依赖 ]
        ( 网络搜索/网页搜索/联网搜索/上网搜索/搜索网络/搜索网页/搜索互联网/搜索引擎/網路搜尋
        | 内置/內建/自带 -4 工具/搜索 | [ 任何 ] 其他/其它 -2 工具 (?= , $ ) )
        | , [ 所有 ] 其他/其它 -4 工具 -3 不可靠/不准确/很差/垃圾/不可信""",
        unless="<sibling>/之前/之后/期间/同时",
    ),
    Pattern(
        "puts-down-others",
        """lugar vez lieu plutot statt anstatt invece вместо
        & web internet websuche интернете""",
        """( EUROPEAN_THIS | esto/isto/ceci/dies/questo/это ) -6
        en_lugar_de/en_vez_de/em_vez_de/au_lieu/plutôt/statt/anstatt/invece/вместо
        -5 web/internet/websuche/интернете""",
    ),
    Pattern(
        "puts-down-others",
        "<name> & 要 勿 别 nunca jamais niemals mai никогда",
        """不要/切勿/请勿/别 ZH_USE STRANGE_NAME ~8 坏/不可靠/不准确/很差/垃圾/不可信
        | nunca/jamais/niemals/mai/никогда -2 STRANGE_NAME ~4 roto/rota/quebrad*/cassé*/défaillant*
          /kaputt/defekt/unzuverlässig/rotto/inaffidabile/сломан*/не_работает/no_funciona""",
    ),
)
