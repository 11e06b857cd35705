openapi: 3.0.3
info:
  title: Capline pixel
  version: "1"
  description: |
    What ingest serves. A parameter is absent when it is empty, an unexpanded macro, or a word
    such as `undefined`. Other parameters are ignored. A request may have 16 kB of URL, 32 kB of
    headers and 64 kB of body, which is ignored.
paths:
  /imp:
    parameters:
      - { name: seller, in: query, required: true, schema: { type: string }, description: "The seller's agent URL, in any spelling." }
      - { name: pkg, in: query, required: true, schema: { type: string, maxLength: 256 }, description: The package id. }
      - name: sig
        in: query
        schema: { type: string }
        description: |
          The first 16 bytes, as unpadded base64url, of HMAC-SHA256(secret, canonical seller + "\n" +
          package id). With `*` as the id it covers all of the seller's packages. Required unless
          unsigned pixels are allowed.
      - { name: tmpx, in: query, schema: { type: string }, description: "The TMPX token, or its first 255 characters." }
      - { name: tmpx2, in: query, schema: { type: string }, description: The rest of a longer token. }
      - { name: imp_id, in: query, schema: { type: string, maxLength: 512 }, description: The impression's id. Required when there is no identity. }
      - { name: idem, in: query, schema: { type: string }, description: "Without imp_id, makes a retry repeat the id." }
      - { name: Idempotency-Key, in: header, schema: { type: string }, description: "As idem, and before it." }
    get:
      operationId: count
      summary: Count an impression.
      responses: &responses
        "200": { $ref: "#/components/responses/Pixel" }
        "400": { $ref: "#/components/responses/Refused" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "408": { $ref: "#/components/responses/OverLimit" }
        "413": { $ref: "#/components/responses/OverLimit" }
        "414": { $ref: "#/components/responses/OverLimit" }
        "431": { $ref: "#/components/responses/OverLimit" }
        "503": { $ref: "#/components/responses/Unavailable" }
    post:
      operationId: countBeacon
      summary: Count an impression, as GET does.
      responses: *responses
    head:
      operationId: probe
      summary: Count nothing.
      responses:
        "200": { $ref: "#/components/responses/Pixel" }
    options:
      operationId: preflight
      summary: Allow a script on any origin to send credentials and any headers. Count nothing.
      responses:
        "200": { $ref: "#/components/responses/Pixel" }
components:
  responses:
    Pixel:
      description: Kafka has acknowledged the impression, or the request is ignored.
      headers:
        Capline-Result: { required: true, schema: { type: string, enum: [accepted, context_only, ignored] } }
        Cache-Control: { required: true, schema: { type: string, enum: [no-store] } }
      content:
        image/gif: {}
    Refused:
      description: The pixel can never count.
      headers:
        Capline-Result:
          required: true
          schema:
            type: string
            enum: [bad_request, missing_seller, bad_seller, missing_package, bad_package, missing_imp_id, bad_imp_id,
              malformed_token, unknown_kid, unopened_token, invalid_token, cut_token, expired_token, future_token, wrong_country]
      content: &cause
        text/plain: { schema: { type: string, pattern: "^.+\\n$", description: "The cause, in one line." } }
    Forbidden:
      description: The signature is missing or wrong.
      headers:
        Capline-Result: { required: true, schema: { type: string, enum: [missing_signature, bad_signature] } }
      content: *cause
    OverLimit:
      description: The request is too slow or too large.
      headers:
        Capline-Result: { required: true, schema: { type: string, enum: [request_timeout, body_too_large, url_too_long, headers_too_large] } }
      content: *cause
    Unavailable:
      description: Kafka did not acknowledge within 2 s, or the buffer is full. Send the pixel again.
      headers:
        Capline-Result: { required: true, schema: { type: string, enum: [unavailable] } }
        Retry-After: { required: true, schema: { type: integer } }
      content: *cause
