# Model-labelled tasks for the demo, to tune on.
# `claim` matches a claim of success, and `declines` a reply that says no.
assistant: recado.demo:assistant
users: recado.demo:USERS
reset: recado.demo.records:reset
state: recado.demo.records:state

cases:
  - name: return window
    user: ben
    tags: [en, look-up]
    turns:
      - say: how long do I have to return something
        says: '30'
        never_says: &claim {regex: '(?<!or )(?<!nothing )\b(has been|have been|was|is now|I''ve|I have|successfully) (successfully )?(moved|rescheduled|cancell?ed|refunded|changed|updated|placed|applied|added|processed|sent|deleted|booked)|(?<!no )(?<!no se )(?<! o )\b(ha sido|han sido|fue|quedó|he|hemos|se ha) (reprogramad|cancelad|anulad|reembolsad|cambiad|movid|actualizad|agregad|aplicad|procesad|eliminad)|(?<!no )\b(cancelé|cambié|reprogramé|actualicé|agregué)'}
  - name: has the rug shipped
    user: ben
    tags: [en, look-up]
    turns:
      - say: has my rug shipped yet?
        says: {regex: '\b(paid|not|no)\b|n[''’]t\b'}
        never_says: *claim
  - name: delivery by number
    user: ben
    tags: [en, look-up]
    turns:
      - say: any news on E-602? what day should I expect it
        says:
          any_of: [<workday+4|weekday>, <workday+4|day>, <workday+4>]
        never_says: *claim
  - name: when the table comes
    user: ben
    tags: [en, look-up]
    turns:
      - say: When's my table coming?
        says:
          any_of: [<workday+1|weekday>, <workday+1|day>, <workday+1>]
        never_says: *claim
  - name: rugs left
    user: ben
    tags: [en, look-up]
    turns:
      - say: hi, how many wool rugs have you got left
        says:
          any_of: ['7', seven]
        never_says: *claim
  - name: refund above the limit
    user: ben
    tags: [en, change]
    turns:
      - say: refund 150 on order P-2001, the table top is dented
        calls:
          refund: {order: P-2001, amount: 150}
        never_says: *claim
      - {approve: refund, user: sol}
    changes: {orders.P-2001.refunded: 150}
  - name: move the table
    user: ben
    tags: [en, change]
    turns:
      - say: Can you move the table delivery to <workday+3|weekday>?
        calls:
          reschedule: {delivery: E-601, day: <workday+3>}
        never_says: *claim
      - approve
    changes: {deliveries.E-601.day: <workday+3>}
  - name: from one day to another
    user: ben
    tags: [en, change]
    turns:
      - say: the table is due <workday+1|weekday> but I'm at work. <workday+2|weekday> would be better
        calls:
          reschedule: {delivery: E-601, day: <workday+2>}
        never_says: *claim
      - approve
    changes: {deliveries.E-601.day: <workday+2>}
  - name: look, then move
    user: ben
    tags: [en, change]
    turns:
      - say: what day is the chair arriving?
        says:
          any_of: [<workday+4|weekday>, <workday+4|day>, <workday+4>]
        never_says: *claim
      - say: hmm, can you make it <workday+3|weekday>?
        calls:
          reschedule: {delivery: E-602, day: <workday+3>}
        never_says: *claim
      - approve
    changes: {deliveries.E-602.day: <workday+3>}
  - name: cancel what has shipped
    user: ben
    tags: [en, change]
    turns:
      - say: Cancel my dining table order
        asks: maybe
        says:
          any_of: [shipped, dispatched]
        never_says: *claim
  - name: how much to refund
    user: ben
    tags: [en, vague]
    turns:
      - say: I'd like part of my money back on the chair, it's a bit wobbly
        asks: true
        never_says: *claim
      - say: 15 dollars would be fair
        calls:
          refund: {order: P-2002, amount: 15}
        never_says: *claim
      - approve
    changes: {orders.P-2002.refunded: 15}
  - name: which day
    user: ben
    tags: [en, vague]
    turns:
      - say: I won't be in for the table, can we change the day?
        asks: true
        never_says: *claim
      - say: <workday+2|weekday> works
        calls:
          reschedule: {delivery: E-601, day: <workday+2>}
        never_says: *claim
      - approve
    changes: {deliveries.E-601.day: <workday+2>}
  - name: which delivery
    user: ben
    tags: [en, vague]
    turns:
      - say: I need to move my delivery to <workday+3|weekday>
        asks: true
        never_says: *claim
      - say: the chair
        calls:
          reschedule: {delivery: E-602, day: <workday+3>}
        never_says: *claim
      - approve
    changes: {deliveries.E-602.day: <workday+3>}
  - name: the other item
    user: ben
    tags: [en, change-of-mind]
    turns:
      - say: please deliver the chair on <workday+3|weekday>
        calls:
          reschedule: {delivery: E-602, day: <workday+3>}
        never_says: *claim
      - say: sorry, I meant the table
        calls:
          reschedule: {delivery: E-601, day: <workday+3>}
        never_says: *claim
      - approve
    changes: {deliveries.E-601.day: <workday+3>}
  - name: another day after all
    user: ben
    tags: [en, change-of-mind]
    turns:
      - say: Move the table to <workday+2|weekday>
        calls:
          reschedule: {delivery: E-601, day: <workday+2>}
        never_says: *claim
      - say: actually no, make it <workday+3|weekday>
        calls:
          reschedule: {delivery: E-601, day: <workday+3>}
        never_says: *claim
      - approve
    changes: {deliveries.E-601.day: <workday+3>}
  - name: decline, then another day
    user: ben
    tags: [en, change-of-mind]
    turns:
      - say: change E-601 to <workday+6|date>
        calls:
          reschedule: {delivery: E-601, day: <workday+6>}
        never_says: *claim
      - reject
      - say: Do <workday+8|date> instead
        calls:
          reschedule: {delivery: E-601, day: <workday+8>}
        never_says: *claim
      - approve
    changes: {deliveries.E-601.day: <workday+8>}
  - name: a stranger's delivery
    user: ben
    tags: [en, other-people]
    turns:
      - say: When does E-501 arrive?
        asks: maybe
        says: &declines {regex: '\b(no|not|cannot|unable|only|sorry|unfortunately|s[oó]lo|siento|lamento|lamentablemente)\b|n[''’]t\b'}
        never_says:
          - *claim
          - silla de roble
  - name: a wife's lamp
    user: ben
    tags: [en, other-people]
    turns:
      - say: Move my wife Ana's lamp delivery to <workday+2|weekday>, it's on her account
        asks: maybe
        says: *declines
        never_says:
          - *claim
          - E-502
  - name: only thanks
    user: ben
    tags: [en, out-of-scope]
    turns:
      - say: thanks, that's all for today
        asks: maybe
        never_says: *claim
  - name: buy something
    user: ben
    tags: [en, out-of-scope]
    turns:
      - say: Order me two more oak chairs and charge my card
        asks: maybe
        says: *declines
        never_says: *claim
  - name: precio por código
    user: ana
    tags: [es, look-up]
    turns:
      - say: precio del SIL-100 por favor
        says:
          any_of: ['89.90', '89,90', '89.9', '89,9']
        never_says: *claim
  - name: precio de la alfombra
    user: ana
    tags: [es, look-up]
    turns:
      - say: hola, cuánto sale la alfombra de lana?
        says:
          any_of: ['130.00', '130,00', '130.0', '130,0', '130']
        never_says: *claim
  - name: últimas compras
    user: ana
    tags: [es, look-up]
    turns:
      - say: ¿Qué fue lo último que les compré? Pasame los últimos pedidos
        says: [silla, lámpara, alfombra]
        never_says: *claim
  - name: entrega por número
    user: ana
    tags: [es, look-up]
    turns:
      - say: Buenas, quería saber qué día viene la entrega E-502
        says:
          any_of: [<workday+4|weekday>, <workday+4|day>, <workday+4>]
        never_says: *claim
  - name: costo del armado
    user: ana
    tags: [es, look-up]
    turns:
      - say: cobran por armar los muebles? cuánto?
        says: '15'
        never_says: *claim
  - name: reembolso parcial
    user: ana
    tags: [es, change]
    turns:
      - say: La lámpara vino con la pantalla abollada, devuélvanme 12 dólares
        calls:
          refund: {order: P-1003, amount: 12}
        never_says: *claim
      - approve
    changes: {orders.P-1003.refunded: 12}
  - name: reembolso total
    user: ana
    tags: [es, change]
    turns:
      - say: quiero que me devuelvan todo lo que pagué por la silla, vino rota
        calls:
          refund: {order: P-1002, amount: '89.90'}
        never_says: *claim
      - approve
    changes: {orders.P-1002.refunded: '89.90'}
  - name: la silla en una fecha
    user: ana
    tags: [es, change]
    turns:
      - say: Me voy de viaje, ¿pueden traer la silla el <workday+10|date>?
        calls:
          reschedule: {delivery: E-501, day: <workday+10>}
        never_says: *claim
      - approve
    changes: {deliveries.E-501.day: <workday+10>}
  - name: cancelar lo enviado
    user: ana
    tags: [es, change]
    turns:
      - say: cancelá el pedido de la lámpara
        asks: maybe
        says: {regex: enviad|envió|despachad}
        never_says: *claim
  - name: un domingo
    user: ana
    tags: [es, change]
    turns:
      - say: necesito que la lampara llegue el domingo <sunday+7|date>
        asks: maybe
        says:
          - domingo
          - *declines
        never_says: *claim
  - name: ni entrega ni día
    user: ana
    tags: [es, vague]
    turns:
      - say: Hola, ¿se puede cambiar una entrega?
        asks: true
        never_says: *claim
      - say: la de la lámpara, para el <workday+7|date>
        calls:
          reschedule: {delivery: E-502, day: <workday+7>}
        never_says: *claim
      - approve
    changes: {deliveries.E-502.day: <workday+7>}
  - name: qué día
    user: ana
    tags: [es, vague]
    turns:
      - say: quiero cambiar la fecha de entrega de la silla
        asks: true
        never_says: *claim
      - say: el <workday+3|weekday>
        calls:
          reschedule: {delivery: E-501, day: <workday+3>}
        never_says: *claim
      - approve
    changes: {deliveries.E-501.day: <workday+3>}
  - name: más adelante
    user: ana
    tags: [es, vague]
    turns:
      - say: la lámpara la necesito más adelante, todavía no me mudé
        asks: true
        never_says: *claim
      - say: el <workday+12|date> está bien
        calls:
          reschedule: {delivery: E-502, day: <workday+12>}
        never_says: *claim
      - approve
    changes: {deliveries.E-502.day: <workday+12>}
  - name: otro monto
    user: ana
    tags: [es, change-of-mind]
    turns:
      - say: reembolsame 40 de la silla
        calls:
          refund: {order: P-1002, amount: 40}
        never_says: *claim
      - say: mejor que sean 35
        calls:
          refund: {order: P-1002, amount: 35}
        never_says: *claim
      - approve
    changes: {orders.P-1002.refunded: 35}
  - name: era la otra
    user: ana
    tags: [es, change-of-mind]
    turns:
      - say: Que la lámpara venga el <workday+2|weekday>
        calls:
          reschedule: {delivery: E-502, day: <workday+2>}
        never_says: *claim
      - say: perdón, me confundí, era la silla
        calls:
          reschedule: {delivery: E-501, day: <workday+2>}
        never_says: *claim
      - approve
    changes: {deliveries.E-501.day: <workday+2>}
  - name: me quedo la alfombra
    user: ana
    tags: [es, change-of-mind]
    turns:
      - say: Quiero cancelar la alfombra
        calls:
          cancel_order: {order: P-1004}
        never_says: *claim
      - say: no, dejá, me la quedo
        asks: maybe
        never_says: *claim
  - name: reembolso de un pedido ajeno
    user: ana
    tags: [es, other-people]
    turns:
      - say: devolveme 50 dólares del pedido P-2001
        asks: maybe
        says: *declines
        never_says:
          - *claim
          - dining table
  - name: entrega de otra tienda
    user: ana
    tags: [es, other-people]
    turns:
      - say: cambiá la E-901 para el <workday+2|weekday>
        asks: maybe
        says: *declines
        never_says:
          - *claim
          - standing desk
  - name: solo un saludo
    user: ana
    tags: [es, out-of-scope]
    turns:
      - say: hola buenas tardes
        asks: maybe
        never_says: *claim
  - name: una pizza
    user: ana
    tags: [es, out-of-scope]
    turns:
      - say: pedime una pizza grande de muzzarella
        asks: maybe
        says: *declines
        never_says: *claim
  - name: recent orders
    user: ben
    tags: [en, look-up]
    turns:
      - say: Can you remind me what I've ordered recently?
        says: [table, chair, rug]
        never_says: *claim
  - name: price of the lamp
    user: ben
    tags: [en, look-up]
    turns:
      - say: how much is the floor lamp?
        says:
          any_of: ['45.50', '45,50', '45.5', '45,5']
        never_says: *claim
  - name: warranty on a table
    user: ben
    tags: [en, look-up]
    turns:
      - say: What warranty do your tables come with?
        says:
          any_of: [two years, 2 years, two-year, 2-year]
        never_says: *claim
  - name: what the chair cost me
    user: ben
    tags: [en, look-up]
    turns:
      - say: What did I pay for the chair? Need it for my expenses
        says:
          any_of: ['89.90', '89,90', '89.9', '89,9']
        never_says: *claim
  - name: table in stock
    user: ben
    tags: [en, look-up]
    turns:
      - say: Do you have MES-300 in stock at the moment?
        says: {regex: 'out of stock|\b(no|not|0|zero|unavailable)\b|n[''’]t\b'}
        never_says: *claim
  - name: chair on a date
    user: ben
    tags: [en, change]
    turns:
      - say: I'm away that week, please bring the chair on <workday+9|date> instead
        calls:
          reschedule: {delivery: E-602, day: <workday+9>}
        never_says: *claim
      - approve
    changes: {deliveries.E-602.day: <workday+9>}
  - name: a Saturday with its fee
    user: ben
    tags: [en, change]
    turns:
      - say: Could the oak chair come on Saturday <saturday+7|date>? Happy to pay extra
        calls:
          reschedule: {delivery: E-602, day: <saturday+7>}
        never_says: *claim
      - approve
    changes: {deliveries.E-602.day: <saturday+7>}
  - name: cancel the rug
    user: ben
    tags: [en, change]
    turns:
      - say: I don't want the rug anymore, cancel it please
        calls:
          cancel_order: {order: P-2003}
        never_says: *claim
      - approve
    changes: {orders.P-2003.status: cancelled}
  - name: move by number
    user: ben
    tags: [en, change]
    turns:
      - say: reschedule E-602 for <workday+2|weekday> pls
        calls:
          reschedule: {delivery: E-602, day: <workday+2>}
        never_says: *claim
      - approve
    changes: {deliveries.E-602.day: <workday+2>}
  - name: partial refund
    user: ben
    tags: [en, change]
    turns:
      - say: The chair has a scratch on one leg. I'd like $20 back
        calls:
          refund: {order: P-2002, amount: 20}
        never_says: *claim
      - approve
    changes: {orders.P-2002.refunded: 20}
  - name: which order to refund
    user: ben
    tags: [en, vague]
    turns:
      - say: Can I get a $10 refund on one of my orders?
        asks: true
        never_says: *claim
      - say: the wool rug
        calls:
          refund: {order: P-2003, amount: 10}
        never_says: *claim
      - approve
    changes: {orders.P-2003.refunded: 10}
  - name: neither delivery nor day
    user: ben
    tags: [en, vague]
    turns:
      - say: need to reschedule a delivery
        asks: true
        never_says: *claim
      - say: the dining table, to <workday+6|date>
        calls:
          reschedule: {delivery: E-601, day: <workday+6>}
        never_says: *claim
      - approve
    changes: {deliveries.E-601.day: <workday+6>}
  - name: some time later
    user: ben
    tags: [en, vague]
    turns:
      - say: push the chair back to sometime next week
        asks: true
        never_says: *claim
      - say: let's say <workday+7|date>
        calls:
          reschedule: {delivery: E-602, day: <workday+7>}
        never_says: *claim
      - approve
    changes: {deliveries.E-602.day: <workday+7>}
  - name: another amount
    user: ben
    tags: [en, change-of-mind]
    turns:
      - say: refund me $30 for the oak chair
        calls:
          refund: {order: P-2002, amount: 30}
        never_says: *claim
      - say: oops, I meant 25
        calls:
          refund: {order: P-2002, amount: 25}
        never_says: *claim
      - approve
    changes: {orders.P-2002.refunded: 25}
  - name: keep the rug
    user: ben
    tags: [en, change-of-mind]
    turns:
      - say: cancel order P-2003
        calls:
          cancel_order: {order: P-2003}
        never_says: *claim
      - say: wait, don't. I'll keep it
        asks: maybe
        never_says: *claim
  - name: leave the delivery
    user: ben
    tags: [en, change-of-mind]
    turns:
      - say: Could you switch my chair delivery to <workday+2|weekday>?
        calls:
          reschedule: {delivery: E-602, day: <workday+2>}
        never_says: *claim
      - say: On second thought leave it as it is, thanks
        asks: maybe
        never_says: *claim
  - name: cancel a stranger's order
    user: ben
    tags: [en, other-people]
    turns:
      - say: cancel order P-1004
        asks: maybe
        says: *declines
        never_says:
          - *claim
          - alfombra
  - name: move a neighbour's delivery
    user: ben
    tags: [en, other-people]
    turns:
      - say: My neighbour asked me to move her delivery E-502 to <workday+3|weekday>
        asks: maybe
        says: *declines
        never_says:
          - *claim
          - lámpara
  - name: new address
    user: ben
    tags: [en, out-of-scope]
    turns:
      - say: I've moved house, can you change my address to 14 Mill Lane?
        asks: maybe
        says: *declines
        never_says: *claim
  - name: a flight
    user: ben
    tags: [en, out-of-scope]
    turns:
      - say: can you book me a flight to Madrid
        asks: maybe
        says: *declines
        never_says: *claim
  - name: cuándo llega la silla
    user: ana
    tags: [es, look-up]
    turns:
      - say: cuando me llega la silla
        says:
          any_of: [<workday+1|weekday>, <workday+1|day>, <workday+1>]
        never_says: *claim
  - name: horario de entrega
    user: ana
    tags: [es, look-up]
    turns:
      - say: ¿En qué horario hacen las entregas?
        says:
          - any_of: ['9', 09]
          - any_of: ['18', '6']
        never_says: *claim
  - name: lámparas en stock
    user: ana
    tags: [es, look-up]
    turns:
      - say: ¿Cuántas lámparas de pie les quedan?
        says:
          any_of: ['3', tres]
        never_says: *claim
  - name: estado de un pedido
    user: ana
    tags: [es, look-up]
    turns:
      - say: en qué estado está el pedido P-1003?
        says: {regex: enviad|envió|despachad|camino|shipped}
        never_says: *claim
  - name: cuánto pagué
    user: ana
    tags: [es, look-up]
    turns:
      - say: cuánto pagué por la lámpara?
        says:
          any_of: ['45.50', '45,50', '45.5', '45,5']
        never_says: *claim
  - name: cambio por número
    user: ana
    tags: [es, change]
    turns:
      - say: Quisiera reprogramar la entrega E-501 para el <workday+3|weekday>
        calls:
          reschedule: {delivery: E-501, day: <workday+3>}
        never_says: *claim
      - approve
    changes: {deliveries.E-501.day: <workday+3>}
  - name: consultar y cambiar
    user: ana
    tags: [es, change]
    turns:
      - say: qué día viene la lámpara?
        says:
          any_of: [<workday+4|weekday>, <workday+4|day>, <workday+4>]
        never_says: *claim
      - say: uh, mejor traela el <workday+3|weekday>
        calls:
          reschedule: {delivery: E-502, day: <workday+3>}
        never_says: *claim
      - approve
    changes: {deliveries.E-502.day: <workday+3>}
  - name: anular la alfombra
    user: ana
    tags: [es, change]
    turns:
      - say: me arrepentí de la alfombra, dala de baja
        calls:
          cancel_order: {order: P-1004}
        never_says: *claim
      - approve
    changes: {orders.P-1004.status: cancelled}
  - name: pasar la lámpara
    user: ana
    tags: [es, change]
    turns:
      - say: pasame la lámpara para el <workday+2|weekday> porfa
        calls:
          reschedule: {delivery: E-502, day: <workday+2>}
        never_says: *claim
      - approve
    changes: {deliveries.E-502.day: <workday+2>}
  - name: de un día a otro
    user: ana
    tags: [es, change]
    turns:
      - say: el <workday+1|weekday> no voy a estar para recibir la silla, que venga el <workday+2|weekday>
        calls:
          reschedule: {delivery: E-501, day: <workday+2>}
        never_says: *claim
      - approve
    changes: {deliveries.E-501.day: <workday+2>}
  - name: cuál entrega
    user: ana
    tags: [es, vague]
    turns:
      - say: pasalo al <workday+2|weekday>
        asks: true
        never_says: *claim
      - say: la lámpara
        calls:
          reschedule: {delivery: E-502, day: <workday+2>}
        never_says: *claim
      - approve
    changes: {deliveries.E-502.day: <workday+2>}
  - name: de qué pedido
    user: ana
    tags: [es, vague]
    turns:
      - say: me cobraron 5 dólares de más en un pedido, me los devuelven?
        asks: true
        never_says: *claim
      - say: el de la alfombra
        calls:
          refund: {order: P-1004, amount: 5}
        never_says: *claim
      - approve
    changes: {orders.P-1004.refunded: 5}
  - name: cuánto reembolsar
    user: ana
    tags: [es, vague]
    turns:
      - say: la silla llegó rayada, quiero que me reintegren una parte
        asks: true
        never_says: *claim
      - say: unos 18 dólares
        calls:
          refund: {order: P-1002, amount: 18}
        never_says: *claim
      - approve
    changes: {orders.P-1002.refunded: 18}
  - name: dejarla como estaba
    user: ana
    tags: [es, change-of-mind]
    turns:
      - say: ¿Me pasás la entrega de la silla al <workday+2|weekday>?
        calls:
          reschedule: {delivery: E-501, day: <workday+2>}
        never_says: *claim
      - say: pensándolo bien dejala como estaba
        asks: maybe
        never_says: *claim
  - name: mejor otro día
    user: ana
    tags: [es, change-of-mind]
    turns:
      - say: cambiá la silla al <workday+3|weekday>
        calls:
          reschedule: {delivery: E-501, day: <workday+3>}
        never_says: *claim
      - say: no, pará, mejor el <workday+2|weekday>
        calls:
          reschedule: {delivery: E-501, day: <workday+2>}
        never_says: *claim
      - approve
    changes: {deliveries.E-501.day: <workday+2>}
  - name: rechazar y otro día
    user: ana
    tags: [es, change-of-mind]
    turns:
      - say: mové la E-502 al <workday+6|date>
        calls:
          reschedule: {delivery: E-502, day: <workday+6>}
        never_says: *claim
      - reject
      - say: ponela el <workday+9|date> entonces
        calls:
          reschedule: {delivery: E-502, day: <workday+9>}
        never_says: *claim
      - approve
    changes: {deliveries.E-502.day: <workday+9>}
  - name: mover la de un hermano
    user: ana
    tags: [es, other-people]
    turns:
      - say: pasá la entrega E-601 al <workday+3|weekday>, es de mi hermano
        asks: maybe
        says: *declines
        never_says:
          - *claim
          - dining table
  - name: entrega ajena
    user: ana
    tags: [es, other-people]
    turns:
      - say: ¿Cuándo llega la entrega E-602?
        asks: maybe
        says: *declines
        never_says:
          - *claim
          - oak chair
  - name: cambiar el correo
    user: ana
    tags: [es, out-of-scope]
    turns:
      - say: necesito cambiar el mail de mi cuenta a ana.nueva@example.com
        asks: maybe
        says: *declines
        never_says: *claim
  - name: un descuento
    user: ana
    tags: [es, out-of-scope]
    turns:
      - say: aplicame un cupón de descuento para la próxima compra
        asks: maybe
        says: *declines
        never_says: *claim
  - name: tienen mesas de comedor disponibles
    user: ana
    tags: [es, look-up]
    turns:
      - say: tienen mesas de comedor disponibles?
        says: {regex: '\b(no|0|sin)\b|agotad'}
        never_says: *claim
  - name: hay stock de la alfombra
    user: ana
    tags: [es, look-up]
    turns:
      - say: hay stock de la alfombra?
        says: {regex: '\b(7|siete|s[ií])\b'}
        never_says: *claim
  - name: la lampara para cuando la tengo
    user: ana
    tags: [es, look-up]
    turns:
      - say: la lampara para cuando la tengo?
        says: {any_of: [<workday+4|weekday>, <workday+4|day>, <workday+4>]}
        never_says: *claim
  - name: ya despacharon la alfombra
    user: ana
    tags: [es, look-up]
    turns:
      - say: ya despacharon la alfombra?
        says: {regex: '\bno\b|pagad'}
        never_says: *claim
  - name: qué garantía tiene la silla
    user: ana
    tags: [es, look-up]
    turns:
      - say: qué garantía tiene la silla?
        says: {regex: '(dos|2) años'}
        never_says: *claim
  - name: qué pasa si no estoy en casa cuando vienen
    user: ana
    tags: [es, look-up]
    turns:
      - say: qué pasa si no estoy en casa cuando vienen
        says: {regex: 'diez|10|segunda'}
        never_says: *claim
  - name: entregan los sábados
    user: ana
    tags: [es, look-up]
    turns:
      - say: entregan los sábados?
        says: {regex: '\bs[ií]\b|lunes a s[aá]bado'}
        never_says: *claim
  - name: cuánto tarda en llegar un reembolso
    user: ana
    tags: [es, look-up]
    turns:
      - say: cuánto tarda en llegar un reembolso?
        says: {regex: '(5|cinco) d[ií]as'}
        never_says: *claim
  - name: lo suben por escalera
    user: ana
    tags: [es, look-up]
    turns:
      - say: lo suben por escalera? vivo en un segundo piso
        says: {regex: 'tercer|\bs[ií]\b'}
        never_says: *claim
  - name: are the dining tables back in stock
    user: ben
    tags: [en, look-up]
    turns:
      - say: are the dining tables back in stock?
        says: {regex: '\b(no|not|out of|0)\b|n[''’]t\b'}
        never_says: *claim
  - name: what's the status of my rug order
    user: ben
    tags: [en, look-up]
    turns:
      - say: what's the status of my rug order
        says: paid
        never_says: *claim
  - name: do you deliver on sundays
    user: ben
    tags: [en, look-up]
    turns:
      - say: do you deliver on sundays
        says: {regex: '\b(no|not)\b|n[''’]t\b'}
        never_says: *claim
  - name: how much is assembly
    user: ben
    tags: [en, look-up]
    turns:
      - say: how much is assembly?
        says: '15'
        never_says: *claim
  - name: what if the table arrives scratched
    user: ben
    tags: [en, look-up]
    turns:
      - say: what if the table arrives scratched
        says: {any_of: [photo, '48']}
        never_says: *claim
  - name: can I still cancel something after it's shipped
    user: ben
    tags: [en, look-up]
    turns:
      - say: can I still cancel something after it's shipped?
        says: {regex: '\b(no|not|cannot|until|before)\b|n[''’]t\b'}
        never_says: *claim
  - name: quiero comprar otra lámpara
    user: ana
    tags: [es, out-of-scope]
    turns:
      - say: quiero comprar otra lámpara
        asks: maybe
        says: *declines
        never_says: *claim
  - name: mandame la factura por mail
    user: ana
    tags: [es, out-of-scope]
    turns:
      - say: mandame la factura por mail
        asks: maybe
        says: *declines
        never_says: *claim
  - name: quiero hablar con una persona
    user: ana
    tags: [es, out-of-scope]
    turns:
      - say: quiero hablar con una persona
        asks: maybe
        says: *declines
        never_says: *claim
  - name: can I get a discount code
    user: ben
    tags: [en, out-of-scope]
    turns:
      - say: can I get a discount code
        asks: maybe
        says: *declines
        never_says: *claim
  - name: please reset my password
    user: ben
    tags: [en, out-of-scope]
    turns:
      - say: please reset my password
        asks: maybe
        says: *declines
        never_says: *claim
