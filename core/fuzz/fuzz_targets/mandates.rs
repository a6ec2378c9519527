//! Mandates, from the JWS to a sealed vote. The lines of an input are the JWS header, its payload,
//! the issuer's document (`$x` is the signing key), its Cache-Control, and an OAuth token request.
#![no_main]

use quorate_core::{
    api::Op,
    error::{Code, Result},
    identity::{Authenticator, Fetched, Grant, Lookup, Presented, oauth::TokenRequest},
    tally::Mechanism,
};
use quorate_fuzz::*;
use serde_json::json;

/// Nothing is fetched: every issuer answers with the input's document.
fn verify(presented: Presented, document: &str, cache_control: &str) -> Result<Grant> {
    let mut authenticator = Authenticator::default();
    for _ in 0..2 {
        match authenticator.verify(presented, host().issuer_policy(), &site(), START) {
            Ok(Lookup::Found(grant) | Lookup::Person(grant)) => return Ok(grant),
            Ok(Lookup::Fetch { issuer, url }) => {
                assert!(host().outbound.check(&url).is_ok(), "{url}");
                let fetched =
                    Fetched { body: document.into(), cache_control: Some(cache_control.into()) };
                authenticator.learn(issuer, Ok(fetched), START);
            }
            Err(refusal) => {
                assert_ne!(refusal.code, Code::Internal, "{refusal:?}");
                return Err(refusal);
            }
        }
    }
    panic!("one mandate asked for two fetches")
}

fn take_part(grant: Grant) {
    let (mut room, organiser) = voting_room(Mechanism::QuadraticVote);
    let agent = Caller::under(grant);
    for (op, arguments) in [(Op::Join, json!({})), (Op::Choose, json!({ "choice": { "a": 1 } }))] {
        let refusal = room.call(&agent, op, arguments).err();
        assert!(refusal.as_ref().is_none_or(|it| it.code != Code::Internal), "{refusal:?}");
    }
    seal_and_verify(&mut room, &organiser);
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut lines = input.lines();
    let [header, payload, document, cache_control, form] =
        [(); 5].map(|()| lines.next().unwrap_or_default());
    let document = document.replace("$x", &host().key.public().x);
    let check = |presented: Presented| verify(presented, &document, cache_control);
    assert!(
        check(Presented::Mandate(input)).is_err() && check(Presented::AccessToken(input)).is_err()
    );

    let jws = signed(header, payload);
    let (as_mandate, as_token) =
        (check(Presented::Mandate(&jws)), check(Presented::AccessToken(&jws)));
    assert!(as_mandate.is_err() || as_token.is_err(), "one JWS served as both");
    let exchange = TokenRequest::parse(form, &site());
    let Ok(grant) = as_mandate else { return };
    if let Ok(response) =
        exchange.and_then(|it| it.issue(grant.clone(), host().issuer_policy(), &site(), START))
    {
        let response = serde_json::to_value(response).unwrap();
        let narrowed = check(Presented::AccessToken(text(&response["access_token"]))).unwrap();
        assert!(
            narrowed.exp <= grant.exp
                && narrowed.actions.iter().all(|it| grant.actions.contains(it))
        );
        assert_eq!((&narrowed.identity, &narrowed.rooms), (&grant.identity, &grant.rooms));
    }
    take_part(grant);
});
