export function SchematicPage() {
  return <main />;
}
