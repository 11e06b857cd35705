openapi: 3.0.3
info:
  title: Capline Identity Match
  version: "1"
  description: What identity-match serves, over HTTP/1.1 and cleartext HTTP/2, as a provider of AdCP's Trusted Match.
paths:
  /identity:
    post:
      operationId: match
      summary: List the packages that a user is eligible for, and seal their identities.
      security:
        - bearer: []
        - { routerSignature: [], routerKey: [] }
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/Request" } }
      responses:
        "200":
          description: The answer, or an error with the code invalid_request.
          content:
            application/json:
              schema:
                oneOf: [{ $ref: "#/components/schemas/Response" }, { $ref: "#/components/schemas/Error" }]
        "400":
          description: The body is not JSON of this shape, or has another type.
          content: &error
            application/json: { schema: { $ref: "#/components/schemas/Error" } }
        "401":
          description: The caller has no valid token or signature.
          headers:
            WWW-Authenticate: { required: true, schema: { type: string } }
        "413":
          description: The body is larger than 1 MB.
          content: *error
        "503":
          description: Cap state cannot be read. The code is provider_unavailable.
          content: *error
  /health:
    get:
      operationId: health
      summary: Say whether cap state can be read.
      responses:
        "200":
          description: It can.
          content:
            application/json: { schema: { type: object, required: [status], properties: { status: { type: string, enum: [ok] } } } }
        "503":
          description: It cannot.
components:
  securitySchemes:
    bearer: { type: http, scheme: bearer }
    routerSignature: { type: apiKey, in: header, name: X-AdCP-Signature }
    routerKey: { type: apiKey, in: header, name: X-AdCP-Key-Id }
  schemas:
    Request:
      type: object
      required: [type, request_id, seller_agent_url, identities]
      properties:
        type: { type: string, enum: [identity_match_request] }
        request_id: { type: string, minLength: 1 }
        seller_agent_url: { type: string }
        identities:
          type: array
          minItems: 1
          maxItems: 16
          items:
            type: object
            required: [uid_type, user_token]
            properties:
              uid_type: { type: string, description: "An AdCP uid type. world_id_nullifier, other and unknown ones are left out." }
              user_token: { type: string }
        package_ids:
          type: array
          items: { type: string }
          description: Without it, all of the seller's packages are candidates.
        consent:
          type: object
          properties:
            gdpr: { type: boolean }
            tcf_consent: { type: string }
            gpp: { type: string }
            us_privacy: { type: string }
    Response:
      type: object
      additionalProperties: false
      required: [type, status, request_id, eligible_package_ids, serve_window_sec]
      properties:
        type: { type: string, enum: [identity_match_response] }
        status: { type: string, enum: [completed] }
        request_id: { type: string }
        eligible_package_ids: { type: array, uniqueItems: true, items: { type: string } }
        serve_window_sec: { type: integer, minimum: 1, maximum: 300 }
        tmpx_chunks:
          type: array
          description: Absent when no identity is usable.
          minItems: 1
          maxItems: 2
          items:
            type: object
            additionalProperties: false
            required: [slot_id, value]
            properties:
              slot_id: { type: string }
              value: { type: string, maxLength: 255, pattern: "^[A-Za-z0-9_.-]+$" }
    Error:
      type: object
      additionalProperties: false
      required: [type, request_id, code, message]
      properties:
        type: { type: string, enum: [error] }
        request_id: { type: string }
        code: { type: string, enum: [invalid_request, provider_unavailable] }
        message: { type: string }
