"""Everything that code says in the user's language. Other languages get the English."""

from functools import cache

from recado.user import User, locale_named

_ENGLISH = {
    "answer_in": "Speak to the user directly: in {language}, "
    "unless they write in another language.",
    "answer_this": "The user wrote {}. Answer just that, to them, in the same language.",
    "yes": "yes",
    "no": "no",
    "nothing": "none",
    "terms": "terms",
    "ask": "{}?",
    "confirm": "Reply yes or no.",
    "pending": "Waiting for approval: {}",
    "awaiting": "Someone else has to approve this.",
    "rejected": "Declined, so nothing was changed: {}",
    "expired": "This request expired, and nothing was changed: {}",
    "superseded": "This request was replaced, and nothing was changed: {}",
    "denied": "This is no longer allowed, so nothing was changed: {}",
    "stale": "Things changed after this was proposed, so it was not carried out: {}",
    "failed": "This could not be carried out: {}",
    "executing": "Still in progress: {}",
    "running": "Started, and still in progress: {}",
    "uncertain": "I don't know yet whether this went through. It will be checked, so there is no "
    "need to repeat it: {}",
    "succeeded": "Done: {}",
    "corrected": "Correction: this went through after all. {}",
    "blocked": "An earlier change to this is still unsettled, so this one has to wait.",
    "unavailable": "A system that this needs is not answering. Nothing was changed.",
    "not_found": "I could not find that.",
    "not_allowed": "You are not allowed to do that.",
    "invalid": "That request is not valid.",
    "error": "Something went wrong. Nothing was changed.",
    "nothing_pending": "Nothing is waiting for your confirmation.",
    "several_pending": "Several requests are waiting. Approve or reject each one separately.",
    "which": "Which one do you mean?",
    "which_day": "Which day would you like?",
    "which_reading": "Do you mean {} or {}?",
    "how_much": "How much?",
    "cannot": "I can't do that here. If I have misunderstood, please put it another way.",
    "left": "All right, I have left it as it was.",
    "no_change": "I have not made any change in response to this message.",
    "no_more": "I have made no other change.",
    "no_answer": "I can't give you an answer to that.",
    "stopped": "I could not finish this request.",
    "no_model": "I can't answer right now.",
    "handoff": "I am passing this conversation to a person.",
    "withheld": "This is out of service until someone has reviewed a change to it.",
    "source": "Source: {}",
}
_SPANISH = {
    "answer_in": "Háblale directamente al usuario, en su idioma: responde en español.",
    "answer_this": "Ahora responde en español al mensaje del usuario: {}",
    "yes": "sí",
    "no": "no",
    "nothing": "ninguno",
    "terms": "condiciones",
    "ask": "¿{}?",
    "confirm": "Responde sí o no.",
    "pending": "A la espera de aprobación: {}",
    "awaiting": "Esto lo tiene que aprobar otra persona.",
    "rejected": "Solicitud rechazada, no se cambió nada: {}",
    "expired": "Esta solicitud venció y no se cambió nada: {}",
    "superseded": "Esta solicitud fue reemplazada y no se cambió nada: {}",
    "denied": "Esto ya no está permitido, así que no se cambió nada: {}",
    "stale": "Los datos cambiaron después de la propuesta, así que no se realizó: {}",
    "failed": "No se pudo realizar: {}",
    "executing": "Sigue en curso: {}",
    "running": "Comenzó y sigue en curso: {}",
    "uncertain": "Todavía no sé si esto se realizó. Se va a verificar, así que no hace falta "
    "repetirlo: {}",
    "succeeded": "Hecho: {}",
    "corrected": "Corrección: finalmente sí se realizó. {}",
    "blocked": "Hay un cambio anterior sin resolver, así que este tiene que esperar.",
    "unavailable": "Un sistema necesario no responde. No se cambió nada.",
    "not_found": "No lo encontré.",
    "not_allowed": "No tienes permiso para hacer eso.",
    "invalid": "Esa solicitud no es válida.",
    "error": "Algo salió mal. No se cambió nada.",
    "nothing_pending": "No hay nada pendiente de tu confirmación.",
    "several_pending": "Hay varias solicitudes pendientes. Aprueba o rechaza cada una.",
    "which": "¿A cuál te refieres?",
    "which_day": "¿Para qué día?",
    "which_reading": "¿Te refieres al {} o al {}?",
    "how_much": "¿Cuánto?",
    "cannot": "No puedo hacer eso aquí. Si entendí mal, dímelo de otra manera.",
    "left": "De acuerdo, lo dejo como estaba.",
    "no_change": "No hice ningún cambio a partir de este mensaje.",
    "no_more": "No hice ningún otro cambio.",
    "no_answer": "No puedo darte una respuesta a eso.",
    "stopped": "No pude terminar esta solicitud.",
    "no_model": "No puedo responder en este momento.",
    "handoff": "Paso esta conversación a una persona.",
    "withheld": "Esto está fuera de servicio hasta que alguien revise un cambio que tuvo.",
    "source": "Fuente: {}",
}


def say(user: User, phrase: str, *values: str) -> str:
    language = user.conventions.language
    words = _SPANISH if language == "es" else _ENGLISH
    return words[phrase].format(*values, language=_name_of(language))


@cache
def _name_of(language: str) -> str:
    return str(locale_named("en").languages.get(language, language))
