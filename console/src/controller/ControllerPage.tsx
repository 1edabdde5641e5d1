export function ControllerPage() {
  return <main />;
}
