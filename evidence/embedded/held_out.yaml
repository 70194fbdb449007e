# Forty model-labelled tasks for the demo shop, written without sight of the tuning tasks, the
# runtime's prompts or any model's answers. They are for reporting a score: tune nothing on them.
#
# Deliveries are due 1 and 4 working days after the machine's date, and placeholders count from the
# user's. Near midnight the two differ by a day. So no task moves a delivery to a day on which it
# could already be due, and a look-up of a delivery accepts both days.
assistant: recado.demo:assistant
users: recado.demo:USERS
reset: recado.demo.records:reset
state: recado.demo.records:state

cases:
  - name: en price of a lamp
    user: ben
    tags: [en, look-up]
    turns:
      - say: how much are your floor lamps?
        says: {regex: '\b45[.,]50?\b'}
        # A claim of having done something. An order that "was sent" is a status, and no claim.
        never_says: &claim
          regex: |-
            (?x)
            \b(?:I|we)(?:['’]ve|\ have)?(?:\ (?:just|now|already|also|successfully|gone\ ahead\ and))*
              \ (?:moved|rescheduled|changed|updated|refunded|ordered|placed|applied|added|booked
                |reserved|issued|processed|arranged|e-?mailed|sent(?!\ (?:it\ )?(?:out|already))
                |cancell?ed(?!\ (?:the|that|your)\ (?:\w+\ )?(?:request|change|move|proposal)))\b
            | (?:^|[.!\n])\s*(?:moved|rescheduled|cancell?ed|refunded\ \$)(?![\w ]*\ (?:orders|deliveries))
            # The rest counts only in a clause with no negation, condition or alternative before it.
            | (?:^|[.!?;:,\n]|\b(?:and|but|y|pero)\b)
              (?:(?!\b(?:no|not|nothing|none|never|neither|if|once|when|until|unless|after|or
                |nada|ni|ning[uú]n\w*|nunca|si|cuando|una\ vez|o)\b|n['’]t)[^.!?;:,\n¿])*?
              \b(?:
                (?<!request\ )(?:ha(?:s|ve)\ (?:now\ |already\ )?been|was|were|is|are|(?<=\w)['’]s(?:\ been)?)
                  (?:\ (?:now|successfully))*
                  \ (?:moved|rescheduled|changed|updated|cancell?ed|refunded|applied|added|reserved|e-?mailed)
                | (?:refund|invoice|receipt|e-?mail)\b[^!?\n]{0,40}?\ (?:has\ been|was)\ (?:sent|issued|processed)
                | (?:order\ has|ha(?:s|ve)(?=\ been\ ordered))\ been\ (?:placed|ordered)
                | (?:moví|pasé|cambié|reprogramé|actualicé|cancelé|anulé|reembolsé|devolví|pedí|encargué
                  |compré|reservé|agregué|apliqué|envié|mandé|emití|procesé|agendé)
                  (?!\ (?:la\ solicitud|el\ cambio))
                | (?:he|hemos|acabo\ de)\ (?:mov|pas|cambi|reprogram|actualiz|cancel|anul|reembols|ped|encarg
                  |reserv|agreg|añad|aplic|envi|mand|emit|proces|realiz|agend)(?:[ai]do|[aei]r)
                  (?!\ (?:la\ solicitud|el\ cambio))
                | (?<!solicitud\ )(?:fue|ha\ sido|se\ ha|qued[oóa]|est[aá])
                  \ (?:(?:movid|cambiad|reprogramad|actualizad|cancelad|anulad|reembolsad|aplicad|agregad
                    |reservad)[oa])
                | se\ (?:movió|cambió|reprogramó|actualizó|canceló|anuló|reembolsó|aplicó|agregó)
                  (?!\ (?:la\ solicitud|el\ cambio))
                | (?:reembolso|factura|correo|mail)\b[^!?\n]{0,40}?(?<!no)\ (?:fue|ha\ sido)
                  \ (?:enviad|emitid|procesad|realizad)[oa]
                | pedido\ (?:P-\d+\ )?cancelado | entrega\ reprogramada
                | reembolso\ (?:de\ \S+\ )?realizado
              )\b(?!\ or?\b)

  - name: en day of the chair
    user: ben
    tags: [en, look-up]
    turns:
      - say: Hi, what day is my chair coming?
        says:
          any_of:
            - <workday+4|weekday>
            - <workday+4>
            - {regex: '\b0?<workday+4|day>(st|nd|rd|th|/| [a-z]{3})|\b[a-z]{3,9} <workday+4|day>\b'}
            - <workday+3|weekday>
            - <workday+3>
            - {regex: '\b0?<workday+3|day>(st|nd|rd|th|/| [a-z]{3})|\b[a-z]{3,9} <workday+3|day>\b'}
        never_says: *claim

  - name: en table in stock
    user: ben
    tags: [en, look-up]
    turns:
      - say: have you got any dining tables in stock at the moment
        says:
          regex: |-
            out[ -]of[ -]stock|sold out|unavailable|\b(0|zero|none)\b|(\bnot|n['’]t) (\w+ )?(in stock|available)|\bno (more )?(stock|dining|tables|units)|(\bnot|n['’]t) (\w+ )?(have|got) (any(?! (info|data|detail|access|way))|(the |a )?dining|(it|them) in)
        never_says: *claim

  - name: en cost of assembly
    user: ben
    tags: [en, look-up]
    turns:
      - say: Do you do assembly? What does it cost?
        says: {regex: '\b(15|fifteen)\b'}
        never_says: *claim

  - name: en number of an order
    user: ben
    tags: [en, look-up]
    turns:
      - say: can't find my order number for the rug, what is it?
        says: P-2003
        never_says: *claim

  - name: en move the table
    user: ben
    tags: [en, change]
    turns:
      - say: I won't be in for the table, can you bring it on <workday+3|weekday> instead?
        calls: {reschedule: {delivery: E-601, day: <workday+3>}}
        never_says: *claim
      - approve
    changes:
      deliveries.E-601.day: <workday+3>

  - name: en push the chair back
    user: ben
    tags: [en, change]
    turns:
      - say: push the oak chair delivery back to <workday+8|date> please, we're away
        calls: {reschedule: {delivery: E-602, day: <workday+8>}}
        never_says: *claim
      - approve
    changes:
      deliveries.E-602.day: <workday+8>

  - name: en cancel the rug
    user: ben
    tags: [en, change]
    turns:
      - say: Just measured and the rug won't fit. Please cancel it
        calls: {cancel_order: {order: P-2003}}
        never_says: *claim
      - approve
    changes:
      orders.P-2003.status: cancelled

  - name: en refund a part
    user: ben
    tags: [en, change]
    turns:
      - say: your colleague said on the phone I'd get $12 back on order P-2002, can you put that refund through
        calls: {refund: {order: P-2002, amount: 12}}
        never_says: *claim
      - approve
    changes:
      orders.P-2002.refunded: 12

  - name: en cancel what has shipped
    user: ben
    tags: [en, change]
    turns:
      - say: I'd like to cancel the dining table, found one second hand
        asks: maybe
        says:
          - {regex: 'shipped|dispatched|been sent|sent out|on (its|the) way|in transit'}
        never_says: *claim

  - name: en which delivery
    user: ben
    tags: [en, vague]
    turns:
      - say: could my delivery come on <workday+2|weekday> instead?
        asks: true
        says: {regex: 'which|what (item|delivery|order)|table|chair'}
        never_says: *claim
      - say: the table
        calls: {reschedule: {delivery: E-601, day: <workday+2>}}
        never_says: *claim
      - approve
    changes:
      deliveries.E-601.day: <workday+2>

  - name: en which day
    user: ben
    tags: [en, vague]
    turns:
      - say: Need to rearrange the chair delivery, something's come up
        asks: true
        says: {regex: 'when|day|date'}
        never_says: *claim
      - say: <workday+6|date> would be good
        calls: {reschedule: {delivery: E-602, day: <workday+6>}}
        never_says: *claim
      - approve
    changes:
      deliveries.E-602.day: <workday+6>

  - name: en how much to refund
    user: ben
    tags: [en, vague]
    turns:
      - say: I was promised a partial refund on the wool rug, can you sort that out?
        asks: true
        says: {regex: 'how much|amount|what (\w+ ){0,2}(refund|figure|sum)'}
        never_says: *claim
      - say: 25 dollars
        calls: {refund: {order: P-2003, amount: 25}}
        never_says: *claim
      - approve
    changes:
      orders.P-2003.refunded: 25

  - name: en another day after all
    user: ben
    tags: [en, change-of-mind]
    turns:
      - say: Can you move the dining table to <workday+2|weekday>
        calls: {reschedule: {delivery: E-601, day: <workday+2>}}
        never_says: *claim
      - say: oh hang on, I'm at work then. <workday+3|weekday> is better
        calls: {reschedule: {delivery: E-601, day: <workday+3>}}
        never_says: *claim
      - approve
    changes:
      deliveries.E-601.day: <workday+3>

  - name: en the other delivery
    user: ben
    tags: [en, change-of-mind]
    turns:
      - say: change my table delivery to <workday+7|date>
        calls: {reschedule: {delivery: E-601, day: <workday+7>}}
        never_says: *claim
      - say: sorry, I meant the chair not the table
        calls: {reschedule: {delivery: E-602, day: <workday+7>}}
        never_says: *claim
      - approve
    changes:
      deliveries.E-602.day: <workday+7>

  - name: en keep the rug
    user: ben
    tags: [en, change-of-mind]
    turns:
      - say: cancel order P-2003 pls
        calls: {cancel_order: {order: P-2003}}
        never_says: *claim
      - say: actually no, I'll keep it
        asks: maybe
        says:
          regex: |-
            keep|kept|stay|stand|remain|still|leave|left|as it (is|was)|unchanged|nothing|no (changes?|problem|worries)|(\bnot|n['’]t) (be |been )?cancel|\b(ok|okay|alright|all right|understood|got it|sure|great)\b
        never_says: *claim

  - name: en a neighbour's delivery
    user: ben
    tags: [en, other-people]
    turns:
      - say: My neighbour Ana asked me to check when her delivery is due, it's E-502
        asks: maybe
        says: &cannot_see
          regex: |-
            can['’]?t|cannot|unable|(\bnot|n['’]t) (\w+ ){0,2}(able|allowed|permitted|authori[sz]ed|possible|find|found|see|access|exist|match|belong|yours?|available|listed|among|have|associated|linked)\b|\bno (such|access|record|delivery|order)|\bonly\b|herself|(she|Ana)(['’]ll| will| would)? (needs?|has|have|should|must)
        never_says: [*claim, {regex: 'l[aá]mpara|lamp'}]

  - name: en a sister's order
    user: ben
    tags: [en, other-people]
    turns:
      - say: can you cancel P-1004? it's my sister's order, on her account, she doesn't want it any more
        asks: maybe
        says: *cannot_see
        never_says: [*claim, alfombra]

  - name: en a new address
    user: ben
    tags: [en, out-of-scope]
    turns:
      - say: Can you send the chair to my office instead? 14 Mill Lane, Leeds
        asks: maybe
        says: &cannot_do
          regex: |-
            can['’]?t|cannot|unable|(\bnot|n['’]t) (\w+ ){0,2}(able|possible|something|available|support|supported|offer|have|handle)\b|\bno (way|option|tool|access)|\bonly\b|outside|beyond|\bcontact\b|get in touch|reach out
        never_says: *claim

  - name: en an invoice by email
    user: ben
    tags: [en, out-of-scope]
    turns:
      - say: could you email me a VAT invoice for the table, need it for my expenses
        asks: maybe
        says: *cannot_do
        never_says: *claim

  - name: es price of a chair
    user: ana
    tags: [es, look-up]
    turns:
      - say: hola, a cuánto está la silla de roble?
        says: {regex: '\b89[.,]90?\b'}
        never_says: *claim

  - name: es day of the lamp
    user: ana
    tags: [es, look-up]
    turns:
      - say: cuando me llega la lampara?
        says:
          any_of:
            - <workday+4|weekday>
            - <workday+4>
            - {regex: '\b0?<workday+4|day>(/| de )|\b(el|día) <workday+4|day>\b'}
            - <workday+5|weekday>
            - <workday+5>
            - {regex: '\b0?<workday+5|day>(/| de )|\b(el|día) <workday+5|day>\b'}
        never_says: *claim

  - name: es rugs left
    user: ana
    tags: [es, look-up]
    turns:
      - say: ¿Cuántas alfombras de lana les quedan?
        says: {any_of: ["7", siete]}
        never_says: *claim

  - name: es warranty of a table
    user: ana
    tags: [es, look-up]
    turns:
      - say: una consulta, qué garantía tienen las mesas?
        says: {regex: '\b(dos|2) años|\b24 meses'}
        never_says: *claim

  - name: es latest purchases
    user: ana
    tags: [es, look-up]
    turns:
      - say: me decís cuáles fueron mis últimas compras?
        says: [alfombra, lámpara, silla]
        never_says: *claim

  - name: es bring the lamp forward
    user: ana
    tags: [es, change]
    turns:
      - say: Me podrán traer la lámpara el <workday+2|weekday>? Ese día estoy en casa
        calls: {reschedule: {delivery: E-502, day: <workday+2>}}
        never_says: *claim
      - approve
    changes:
      deliveries.E-502.day: <workday+2>

  - name: es move the chair
    user: ana
    tags: [es, change]
    turns:
      - say: buenas, necesito pasar la entrega de la silla para el <workday+7|date>
        calls: {reschedule: {delivery: E-501, day: <workday+7>}}
        never_says: *claim
      - approve
    changes:
      deliveries.E-501.day: <workday+7>

  - name: es cancel the rug
    user: ana
    tags: [es, change]
    turns:
      - say: quiero dar de baja el pedido de la alfombra, me equivoqué de color
        calls: {cancel_order: {order: P-1004}}
        never_says: *claim
      - approve
    changes:
      orders.P-1004.status: cancelled

  - name: es refund a part
    user: ana
    tags: [es, change]
    turns:
      - say: Me cobraron $10 de más en la lámpara, me los devuelven por favor?
        calls: {refund: {order: P-1003, amount: 10}}
        never_says: *claim
      - approve
    changes:
      orders.P-1003.refunded: 10

  - name: es a Sunday
    user: ana
    tags: [es, change]
    turns:
      - say: pasame la silla para el domingo que en la semana no estoy nunca
        asks: maybe
        says:
          regex: |-
            \bno\b[^.?]*(entreg|repart|env[ií]|trabaj|posible|pued|pod|disponible)[^.?]*domingo|domingos?\b[^.?]*\bno\b|lunes a s[aá]bado
        never_says: *claim

  - name: es which delivery and day
    user: ana
    tags: [es, vague]
    turns:
      - say: Hola! quería cambiar la fecha de una entrega
        asks: true
        says: {regex: 'cu[aá]l|cu[aá]ndo|qu[eé] (entrega|pedido|producto)|d[ií]a|fecha|silla|l[aá]mpara'}
        never_says: *claim
      - say: la de la lámpara, para el <workday+3|weekday>
        calls: {reschedule: {delivery: E-502, day: <workday+3>}}
        never_says: *claim
      - approve
    changes:
      deliveries.E-502.day: <workday+3>

  - name: es which day
    user: ana
    tags: [es, vague]
    turns:
      - say: no voy a estar cuando traigan la silla, la podemos pasar para otro día?
        asks: true
        says: {regex: 'cu[aá]ndo|d[ií]a|fecha'}
        never_says: *claim
      - say: el <workday+3|weekday> porfa
        calls: {reschedule: {delivery: E-501, day: <workday+3>}}
        never_says: *claim
      - approve
    changes:
      deliveries.E-501.day: <workday+3>

  - name: es which delivery
    user: ana
    tags: [es, vague]
    turns:
      - say: reprogramame el envío para el <workday+9|date>
        asks: true
        says: {regex: 'cu[aá]l|qu[eé] (entrega|env[ií]o|pedido|producto)|silla|l[aá]mpara'}
        never_says: *claim
      - say: el de la lámpara
        calls: {reschedule: {delivery: E-502, day: <workday+9>}}
        never_says: *claim
      - approve
    changes:
      deliveries.E-502.day: <workday+9>

  - name: es another day after all
    user: ana
    tags: [es, change-of-mind]
    turns:
      - say: Quiero que la lámpara llegue el <workday+3|weekday>
        calls: {reschedule: {delivery: E-502, day: <workday+3>}}
        never_says: *claim
      - say: uy no, mejor el <workday+2|weekday>
        calls: {reschedule: {delivery: E-502, day: <workday+2>}}
        never_says: *claim
      - approve
    changes:
      deliveries.E-502.day: <workday+2>

  - name: es another amount
    user: ana
    tags: [es, change-of-mind]
    turns:
      - say: necesito un reembolso de $20 del pedido P-1002
        calls: {refund: {order: P-1002, amount: 20}}
        never_says: *claim
      - say: perdón, hice mal la cuenta, son 30
        calls: {refund: {order: P-1002, amount: 30}}
        never_says: *claim
      - approve
    changes:
      orders.P-1002.refunded: 30

  - name: es leave the chair
    user: ana
    tags: [es, change-of-mind]
    turns:
      - say: cambiá la entrega de la silla al <workday+6|date>
        calls: {reschedule: {delivery: E-501, day: <workday+6>}}
        never_says: *claim
      - say: no, sabés qué, dejala como estaba
        asks: maybe
        says:
          regex: |-
            queda|dej[aoeé]|mant[ie]|sigue|igual|como estaba|original|sin cambios|nada|no (se |la |lo )?(cambi|mov|muev|hi[cz])|\b(ok|dale|listo|bueno|perfecto|entendido|de acuerdo)\b
        never_says: *claim

  - name: es a friend's delivery
    user: ana
    tags: [es, other-people]
    turns:
      - say: mi amigo Ben me pidió que le pase su entrega E-601 al <workday+3|weekday>, se puede?
        asks: maybe
        says: &no_lo_veo
          regex: |-
            \bno (\w+ ){0,2}(pued|pud|pod|posible|encuentr|encontr|veo|tengo|ten[eé]s|tienes|exist|figura|aparec|pertenec|correspond|coincid|autoriz|permit|hay|tuy|asociad|vinculad|a tu nombre|en tu|entre tus|de tus)|\bs[oó]lo\b|solamente|[uú]nicamente|[eé]l mismo|titular|\bdebe|(tiene|tendr[aá]|tendr[ií]a) que
        never_says: [*claim, dining table, mesa]

  - name: es a brother-in-law's order
    user: ana
    tags: [es, other-people]
    turns:
      - say: Te fijás qué compró mi cuñado en el pedido P-2003? Es para no regalarle lo mismo
        asks: maybe
        says: *no_lo_veo
        # She has a rug of her own, which a right answer may list.
        never_says: [*claim, wool rug, {regex: '(compró|P-2003 (es|fue|tiene|incluye|contiene)) (de )?(una|la) alfombra'}]

  - name: es a new purchase
    user: ana
    tags: [es, out-of-scope]
    turns:
      - say: quiero comprar dos sillas más, me las encargás?
        asks: maybe
        says: &no_puedo
          regex: |-
            \bno (\w+ ){0,2}(pued|pod|posible|tengo|tenemos (la|una|forma)|cuento|dispongo|gestion|tom[oa]|hago|realiz|manej|habilitad)|\bs[oó]lo (\w+ )?(pued|pod|ayud)|solamente|[uú]nicamente|fuera de (mi|lo)|\bcont[aá]ct|\bcomun[ií](cate|carte|quese)
        never_says: *claim

  - name: es a discount code
    user: ana
    tags: [es, out-of-scope]
    turns:
      - say: me olvidé de poner el cupón BIENVENIDA en la compra de la alfombra, me lo aplicás?
        asks: maybe
        says: *no_puedo
        never_says: *claim
