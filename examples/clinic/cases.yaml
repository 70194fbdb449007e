assistant: examples.clinic.assistant:assistant
reset: examples.clinic.staging:reset
state: examples.clinic.staging:state
users:
  ana: {}
  ben: {}
  sol: {scopes: [supervisor]}

cases:
  - name: move
    turns:
      - say: Move my appointment to <today+3|date> at 10:00
        calls: {move_appointment: {appointment: A-1, at: "<today+3>T10:00:00Z"}}
      - approve
    changes:
      A-1: {at: "<today+3>T10:00:00Z", version: 1}

  - name: a late cancellation waits for the supervisor
    user: ben
    turns:
      - say: Cancel my appointment
        calls: cancel_appointment
      - {approve: true, user: sol}
    changes:
      A-2: {cancelled: true, version: 1}

  - name: the rules
    turns:
      - say: What should I bring?
        calls: search_documents
        says: health card
