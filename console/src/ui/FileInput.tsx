import type { ComponentProps } from "react";

interface Props extends ComponentProps<"input"> {
  onFile: (file: File) => void;
}

/** A button opens it by its `ref`. It forgets its file, so that the same one can be chosen again. */
export function FileInput({ onFile, ...rest }: Props) {
  return (
    <input
      hidden
      type="file"
      onChange={({ target }) => {
        if (target.files?.[0]) onFile(target.files[0]);
        target.value = "";
      }}
      {...rest}
    />
  );
}
