import "./styles/base.css";

const query = new URLSearchParams(location.search);
// This page stands in for the one that was asked for, at that one's address.
const isStandIn = location.pathname !== "/signin";
const wanted = isStandIn ? location.pathname + location.search : (query.get("page") ?? "/");
document.querySelector("[name=page]")?.setAttribute("value", wanted);

if (!isStandIn && query.has("token")) {
  document.getElementById("refused")?.removeAttribute("hidden");
} else {
  // A link followed from another site sets the cookie, but the browser holds it back until a request from here.
  void fetch("/api/session").then((response) => response.ok && location.replace(isStandIn ? wanted : "/"));
}
