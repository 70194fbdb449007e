// A conversation as staff read it. Every line is plain text, the model's too.

import { html } from "lit";

export function lines(say, conversation) {
  const name = ({ role, author }) =>
    ({ user: conversation.user_id, operator: author })[role] ?? say(`role_${role}`);
  return html`<ol class="lines">
    ${conversation.lines.map(
      (line) =>
        html`<li class=${line.role}>
          <small><bdi>${name(line)}</bdi> · ${say.moment(line.at)}</small>
          <p dir="auto" .textContent=${line.text}></p>
        </li>`,
    )}
  </ol>`;
}
