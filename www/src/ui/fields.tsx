// Labelled form controls.

import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";

interface Labelled<Value> {
  label: ComponentChildren;
  hint?: ComponentChildren;
  value: Value;
  set(value: Value): void;
}

function Field(props: {
  label: ComponentChildren;
  hint?: ComponentChildren;
  children(ids: { id: string; "aria-describedby"?: string }): ComponentChildren;
}) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{props.label}</label>
      {props.children({ id, "aria-describedby": props.hint ? `${id}-hint` : undefined })}
      {props.hint && (
        <p id={`${id}-hint`} class="hint">
          {props.hint}
        </p>
      )}
    </div>
  );
}

interface TextOptions {
  /** Makes it a box of several lines. */
  rows?: number;
  type?: "text" | "search" | "password" | "datetime-local" | "email";
  inputMode?: "numeric";
  autocomplete?: "name" | "email" | "off";
  placeholder?: string;
  required?: boolean;
  readOnly?: boolean;
  minLength?: number;
  spellcheck?: boolean;
  wrap?: "off";
  onFocus?(): void;
}

/** It sets no longest length, at which a browser would silently cut what is pasted. */
export function TextField(props: Labelled<string> & TextOptions) {
  const { label, hint, value, set, rows, type = "text", autocomplete = "off", ...rest } = props;
  const onInput = (event: { currentTarget: { value: string } }) => set(event.currentTarget.value);
  const shared = { ...rest, value, onInput, autocomplete };
  return (
    <Field label={label} hint={hint}>
      {(ids) =>
        rows ? (
          <textarea {...ids} {...shared} rows={rows} />
        ) : (
          <input {...ids} {...shared} type={type as "text"} />
        )
      }
    </Field>
  );
}

export function SelectField<Value extends string>(
  props: Labelled<Value> & { choices: readonly (readonly [Value, string])[] },
) {
  return (
    <Field label={props.label} hint={props.hint}>
      {(ids) => (
        <select
          {...ids}
          value={props.value}
          onChange={(event) => props.set(event.currentTarget.value as Value)}
        >
          {props.choices.map(([value, words]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function CheckField({ label, hint, value, set }: Labelled<boolean>) {
  return (
    <label class="check">
      <input type="checkbox" checked={value} onChange={(it) => set(it.currentTarget.checked)} />
      <span>
        {label}
        {hint && <span class="hint">{hint}</span>}
      </span>
    </label>
  );
}

export function FileButton(props: { label: string; id?: string; take(file: File): void }) {
  const onChange = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    if (input.files?.length) props.take(input.files[0]);
    input.value = "";
  };
  return (
    <label class="button">
      {props.label}
      <input id={props.id} class="unseen" type="file" onChange={onChange} />
    </label>
  );
}
