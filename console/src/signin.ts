import "./styles/base.css";
import "./people/door.css";
import { jsonRequest, reasonOf } from "./api/json";

const NO_ANSWER = "the server does not answer";
const RETRY_MS = 2000;
const TOKEN_REFUSED = {
  link: "that token is not this server's. Each start prints a new link",
  password: "this server has accounts, so it takes no link",
};

const query = new URLSearchParams(location.search);
// This page stands in for the one that was asked for, at that one's address.
const isStandIn = location.pathname !== "/signin";
const wanted = isStandIn ? location.pathname + location.search : (query.get("page") ?? "/");
const form = (way: string) => document.getElementById(way) as HTMLFormElement;

function refuse(reason: string): void {
  (document.getElementById("refused") as HTMLElement).textContent = reason && `Not signed in: ${reason}.`;
}

function enter(): void {
  const isOwn = wanted.startsWith("/") && !wanted.startsWith("/signin");
  location.replace(location.origin + (isOwn ? wanted : "/"));
}

async function signIn(event: SubmitEvent): Promise<void> {
  event.preventDefault();
  refuse("");
  const fields = Object.fromEntries(new FormData(form("password")));
  try {
    const response = await fetch("/signin", jsonRequest("POST", fields));
    if (response.ok) return enter();
    refuse(reasonOf((await response.json()).detail));
    form("password").querySelector<HTMLInputElement>("[name=password]")?.select();
  } catch {
    refuse(NO_ANSWER);
  }
}

async function start(): Promise<void> {
  try {
    // A link followed from another site sets the cookie, but the browser holds it back until a request from here.
    const response = await fetch("/api/session");
    if (response.ok) return enter();
    const way: keyof typeof TOKEN_REFUSED = (await response.json()).sign_in;
    form(way).hidden = false;
    form(way).querySelector("input")?.focus();
    refuse(!isStandIn && query.has("token") ? TOKEN_REFUSED[way] : "");
  } catch {
    refuse(NO_ANSWER);
    setTimeout(start, RETRY_MS);
  }
}

document.querySelector("[name=page]")?.setAttribute("value", wanted);
form("password").addEventListener("submit", signIn);
void start();
