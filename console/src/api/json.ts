export function jsonRequest(method: "POST" | "PUT", body: unknown): RequestInit {
  return { method, body: JSON.stringify(body), headers: { "content-type": "application/json" } };
}

/** A refusal's `detail` is a route's own words, or a list of the fields that are invalid. */
export function reasonOf(detail: string | [{ msg: string }]): string {
  return typeof detail === "string" ? detail : detail[0].msg;
}
