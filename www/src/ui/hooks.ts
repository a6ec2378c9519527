import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

/** Longer than the gap between the two halves of a double tap. */
const ARMING_MS = 500;

/** Runs one piece of work at a time, and keeps the error with which the last one failed. */
export function useAction() {
  const isRunning = useRef(false);
  const [state, setState] = useState<{ isBusy: boolean; error?: unknown }>({ isBusy: false });
  async function run(work: () => unknown) {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error });
    } finally {
      isRunning.current = false;
    }
  }
  /** A form's `onSubmit`. */
  const submit = (work: () => unknown) => (event: Event) => {
    event.preventDefault();
    run(work);
  };
  return { ...state, run, submit };
}

/** Loads again whenever `inputs` change, and on `retry`. An answer to earlier inputs is dropped. */
export function useLoaded<T>(load: () => Promise<T>, inputs: unknown[]) {
  const [state, setState] = useState<{ value?: T; error?: unknown }>({});
  const [attempt, setAttempt] = useState(0);
  // Not `useEffect`, which would hold the load back until the next frame has been painted.
  useLayoutEffect(() => {
    let isCurrent = true;
    load().then(
      (value) => isCurrent && setState({ value }),
      (error) => isCurrent && setState({ error }),
    );
    return () => {
      isCurrent = false;
    };
  }, [...inputs, attempt]);
  const retry = () => {
    setState({});
    setAttempt(attempt + 1);
  };
  return { ...state, retry };
}

/** False at first, for a button that has just appeared under the finger that called it up. */
export function useArmed() {
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);
  return isArmed;
}

/** Moves the focus to an element as it appears, since the control that had it has gone. */
export function useFocus<Element extends HTMLElement>(isWanted = true) {
  const ref = useRef<Element>(null);
  useLayoutEffect(() => void (isWanted && ref.current?.focus()), [isWanted]);
  return ref;
}

/** Listens on the window for as long as the component is shown. */
export function useWindowEvent<Name extends keyof WindowEventMap>(
  name: Name,
  listener: (event: WindowEventMap[Name]) => void,
) {
  useLayoutEffect(() => {
    addEventListener(name, listener);
    return () => removeEventListener(name, listener);
  });
}
