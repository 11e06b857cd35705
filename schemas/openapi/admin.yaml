openapi: 3.0.3
info:
  title: Capline management API
  version: "1"
  description: |
    What policy-reeval serves. A 200 to a change means that it is on the topic and holds for every later impression.
    The header Capline-Revision says which revision of the catalog an answer was made from. An unknown field or parameter is a 400.
security:
  - bearer: []
paths:
  /v1/me:
    get:
      operationId: me
      summary: Say whose token this is, and what it may do.
      responses:
        "200":
          description: The caller.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [name, role, routes]
                properties:
                  name: { type: string }
                  role: { type: string, enum: [read, edit, admin] }
                  prefixes: { type: array, items: { type: string }, description: "The token has only the labels that start with one of these. Without any, it has all." }
                  routes: { type: array, items: { type: string, example: "PUT /v1/packages" }, description: "Those that it may call. With the role read, POST /v1/catalog takes only a dry run." }
        default: { $ref: "#/components/responses/Error" }
  /v1/policies:
    get:
      operationId: listPolicies
      summary: List policies, by label.
      parameters:
        - $ref: "#/components/parameters/Label"
        - $ref: "#/components/parameters/Active"
        - $ref: "#/components/parameters/Search"
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [revision, policies, total]
                properties:
                  total: { type: integer, description: "How many pass the filters, on all pages." }
                  revision: { $ref: "#/components/schemas/Revision" }
                  policies: { type: array, items: { $ref: "#/components/schemas/Policy" } }
                  descriptions: { type: object, description: "Each policy in words, by label.", additionalProperties: { type: string } }
                  next: { type: string, description: The parameter `after` of the next page. }
        default: { $ref: "#/components/responses/Error" }
  /v1/policies/{fcap_key}:
    parameters:
      - $ref: "#/components/parameters/LabelInPath"
    get:
      operationId: getPolicy
      summary: Read a label's policy.
      responses:
        "200":
          description: The policy, as PUT takes it.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
          content:
            application/json: { schema: { $ref: "#/components/schemas/Policy" } }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: putPolicy
      summary: Create a label's policy, or replace all of it.
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/Policy" } }
      responses:
        "200": { $ref: "#/components/responses/Outcome" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deletePolicy
      summary: Delete a label's policy.
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200": { $ref: "#/components/responses/Outcome" }
        default: { $ref: "#/components/responses/Error" }
  /v1/packages:
    get:
      operationId: getPackages
      summary: Read one package, or without package_id list packages, by seller and id.
      parameters:
        - $ref: "#/components/parameters/Seller"
        - $ref: "#/components/parameters/PackageID"
        - $ref: "#/components/parameters/Label"
        - $ref: "#/components/parameters/Active"
        - $ref: "#/components/parameters/Search"
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: The package, or one page.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Package"
                  - type: object
                    additionalProperties: false
                    required: [revision, packages, total]
                    properties:
                      total: { type: integer, description: "How many pass the filters, on all pages." }
                      revision: { $ref: "#/components/schemas/Revision" }
                      packages: { type: array, items: { $ref: "#/components/schemas/Package" } }
                      next: { type: string, description: The parameter `after` of the next page. }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: putPackage
      summary: Register a package, or replace all of it.
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/Package" } }
      responses:
        "200": { $ref: "#/components/responses/Outcome" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deletePackage
      summary: Delete a package. Its past impressions still count.
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - { name: seller_agent_url, in: query, required: true, schema: { type: string } }
        - { name: package_id, in: query, required: true, schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Outcome" }
        default: { $ref: "#/components/responses/Error" }
  /v1/catalog:
    get:
      operationId: exportCatalog
      summary: Read all policies and packages at one revision.
      parameters:
        - { name: revision, in: query, description: "An earlier one. Default: the present.", schema: { $ref: "#/components/schemas/Revision" } }
      responses:
        "200":
          description: The catalog, as POST takes it.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Catalog" } }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: applyCatalog
      summary: Make the catalog match the body. All of it is checked first, and only differences are written.
      parameters:
        - { name: prune, in: query, description: Delete what the body does not list. Refused for an empty body., schema: { type: boolean, default: false } }
        - { name: if_revision, in: query, description: "Answer 412 if anything that would be changed was changed after this revision, such as that of a dry run.", schema: { $ref: "#/components/schemas/Revision" } }
        - { name: dry_run, in: query, description: Change nothing., schema: { type: boolean, default: false } }
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/Catalog" } }
      responses:
        "200":
          description: What was done, or would be.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [revision, changed, edits, unlisted]
                properties:
                  revision: { $ref: "#/components/schemas/Revision" }
                  changed: { type: boolean }
                  unlisted: { type: integer, description: How many policies and packages prune would have deleted. }
                  edits:
                    type: array
                    items:
                      allOf:
                        - $ref: "#/components/schemas/Change"
                        - properties:
                            old_policy: { $ref: "#/components/schemas/Policy" }
                            old_package: { $ref: "#/components/schemas/Package" }
        default: { $ref: "#/components/responses/Error" }
  /v1/inspect:
    post:
      operationId: inspect
      summary: Explain why a user is capped, or not. It changes nothing.
      parameters:
        - { name: limit, in: query, description: The most impressions to list. All are counted., schema: { type: integer, minimum: 0, maximum: 20000, default: 200 } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { allOf: [{ $ref: "#/components/schemas/Identities" }, { properties: { identities: { maxItems: 16 } } }] }
      responses:
        "200":
          description: The user's standing.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Inspection" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/preview:
    post:
      operationId: previewChanges
      summary: Say what some changes to policies and packages would do to cap state. It changes nothing.
      parameters:
        - { name: exact, in: query, description: "Read every user, not a sample.", schema: { type: boolean, default: false } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [changes]
              properties:
                changes: { type: array, minItems: 1, description: "In order, and each a put or a delete.", items: { $ref: "#/components/schemas/Change" } }
      responses:
        "200":
          description: The effect. With `Accept` of application/x-ndjson, lines of progress come first.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Preview" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/catalog/preview:
    post:
      operationId: previewCatalog
      summary: Say what applying a catalog would do to cap state. It changes nothing.
      parameters:
        - { name: exact, in: query, description: "Read every user, not a sample.", schema: { type: boolean, default: false } }
        - { name: prune, in: query, description: As if what the body does not list were deleted., schema: { type: boolean, default: false } }
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/Catalog" } }
      responses:
        "200":
          description: The effect. With `Accept` of application/x-ndjson, lines of progress come first.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Preview" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/reports/{fcap_key}:
    get:
      operationId: report
      summary: Sum up a label's delivery, reach, frequency and over-delivery.
      parameters:
        - $ref: "#/components/parameters/LabelInPath"
        - { name: from, in: query, description: "The first day, in the policy's time zone.", schema: { type: string, format: date } }
        - { name: to, in: query, description: The last day., schema: { type: string, format: date } }
        - { name: rows, in: query, description: "Add a row for each day and package, up to 250,000.", schema: { type: boolean, default: false } }
      responses:
        "200":
          description: The report. With `Accept` of application/x-ndjson, lines of progress come first.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Report" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/tallies:
    get:
      operationId: tallies
      summary: Say by seller what did not count toward a cap, and which packages are not registered.
      parameters:
        - $ref: "#/components/parameters/Seller"
        - { name: from, in: query, description: "The first day, in UTC.", schema: { type: string, format: date } }
        - { name: to, in: query, description: The last day., schema: { type: string, format: date } }
      responses:
        "200":
          description: Both lists have the most events first.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [from, to, sellers, unregistered_packages, unregistered_packages_total]
                properties:
                  from: { type: string, format: date }
                  to: { type: string, format: date }
                  sellers: { type: array, items: { $ref: "#/components/schemas/SellerTally" } }
                  unregistered_packages:
                    type: array
                    maxItems: 500
                    items:
                      type: object
                      additionalProperties: false
                      required: [seller_agent_url, package_id, events]
                      properties:
                        seller_agent_url: { type: string }
                        package_id: { type: string }
                        events: { type: integer }
                        near:
                          type: object
                          description: The registered package that was probably meant. Only the first 20 have one.
                          properties: { seller_agent_url: { type: string }, package_id: { type: string } }
                  unregistered_packages_total: { type: integer }
        default: { $ref: "#/components/responses/Error" }
  /v1/history:
    get:
      operationId: history
      summary: List changes, newest first.
      parameters:
        - $ref: "#/components/parameters/Label"
        - $ref: "#/components/parameters/Seller"
        - $ref: "#/components/parameters/PackageID"
        - { name: before, in: query, description: Only changes before this revision., schema: { type: integer, minimum: 1 } }
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [revision, changes]
                properties:
                  revision: { $ref: "#/components/schemas/Revision" }
                  next: { type: integer, description: The parameter `before` of the next page. }
                  changes:
                    type: array
                    items:
                      allOf:
                        - $ref: "#/components/schemas/Change"
                        - required: [revision, at]
                          properties:
                            revision: { $ref: "#/components/schemas/Revision" }
                            at: { type: string, format: date-time }
                            by: { type: string, description: "The token's name. Capline's own changes have none, nor have those of release 0.1.0." }
                            old_policy: { $ref: "#/components/schemas/Policy" }
                            old_package: { $ref: "#/components/schemas/Package" }
                            description:
                              type: object
                              description: The policy or package in words.
                              properties: { before: { type: string }, after: { type: string } }
        default: { $ref: "#/components/responses/Error" }
  /v1/sweeps:
    get:
      operationId: sweeps
      summary: Say how far cap state has followed the catalog.
      responses:
        "200":
          description: A change is done once swept_revision has reached its revision.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [revision, swept_revision, sweeps]
                properties:
                  revision: { $ref: "#/components/schemas/Revision" }
                  swept_revision: { $ref: "#/components/schemas/Revision" }
                  sweeps: { type: array, description: "The latest 20, newest first.", items: { $ref: "#/components/schemas/Sweep" } }
                  restore:
                    type: object
                    description: Present while a store has lost data. Sweeps wait for it.
                    additionalProperties: false
                    required: [cause, stage, done, total, withholding]
                    properties:
                      cause: { enum: [emptied, replaced, evicted, expired_fires] }
                      stage: { enum: [planning, windows, history, sweeping] }
                      started_at: { type: string, format: date-time, description: Absent until an exposure worker has taken it up. }
                      done: { type: integer, description: "How much of the stage is done: users while sweeping, otherwise records." }
                      total: { type: integer }
                      withholding: { type: boolean, description: Caps may still be missing. }
        default: { $ref: "#/components/responses/Error" }
  /v1/repair:
    post:
      operationId: repair
      summary: Ask for a sweep of all cap state.
      responses:
        "200": { $ref: "#/components/responses/Outcome" }
        default: { $ref: "#/components/responses/Error" }
  /v1/audit:
    post:
      operationId: audit
      summary: Count the entries that a repair would change, and change nothing.
      responses:
        "200":
          description: What was found.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Sweep" } }
            application/x-ndjson: { schema: { $ref: "#/components/schemas/Line" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/erase:
    post:
      operationId: erase
      summary: Forget identities' impressions so far, and their caps.
      parameters:
        - { name: wait_seconds, in: query, description: How long to wait for the sweep., schema: { type: integer, minimum: 0, maximum: 3600, default: 50 } }
        - { name: dry_run, in: query, description: "Erase nothing, and say what would go and which identities are linked.", schema: { type: boolean, default: false } }
        - { name: with_linked, in: query, description: "Also erase those that have arrived on one impression with a named one, unless they may be shared.", schema: { type: boolean, default: false } }
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/Identities" } }
      responses:
        "200":
          description: The erasure is on the topic, unless it is a dry run.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [revision, identities, impressions, swept]
                properties:
                  revision: { $ref: "#/components/schemas/Revision" }
                  identities: { type: integer, description: How many distinct keys are erased. }
                  impressions: { type: integer, description: How many impressions they are taken off. }
                  inexact: { type: boolean, description: "Ingest or the workers were behind, or the logs could not be read, so impressions may be low, and the erasure also covers the next ten minutes." }
                  swept: { type: boolean, description: "Their data is gone. If false, it is once swept_revision has reached revision." }
                  dry_run: { type: boolean, description: "Nothing was erased, and the counts are of what would be." }
                  found:
                    type: array
                    description: With dry_run or with_linked, the named identities and then the linked ones.
                    items:
                      type: object
                      additionalProperties: false
                      required: [key, named, impressions, links, other_links, shared, erased]
                      properties:
                        key: { type: string, pattern: "^[0-9a-f]{32}$" }
                        named: { type: boolean }
                        impressions: { type: integer }
                        links: { type: integer, description: How many identities it has arrived with. }
                        other_links: { type: integer, description: How many of those are not in this list. }
                        shared: { type: boolean, description: "It has more than 32 links. It is erased only if it is named, and its links are not followed." }
                        erased: { type: boolean, description: "The erasure takes it, or would." }
        default: { $ref: "#/components/responses/Error" }
  /v1/blocks:
    get:
      operationId: listBlocks
      summary: List the identities that count as never sent, in the order of their keys.
      parameters:
        - { name: after, in: query, description: The next of the page before., schema: { type: string } }
        - { name: limit, in: query, description: The most blocks to list., schema: { type: integer, minimum: 1, maximum: 10000, default: 100 } }
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [revision, blocks, total]
                properties:
                  total: { type: integer, description: "How many there are, on all pages." }
                  revision: { $ref: "#/components/schemas/Revision" }
                  next: { type: string }
                  blocks:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      required: [key, blocked_at]
                      properties:
                        key: { type: string, pattern: "^[0-9a-f]{32}$" }
                        blocked_at: { type: string, format: date-time }
                        cause: { $ref: "#/components/schemas/Cause" }
        default: { $ref: "#/components/responses/Error" }
  /v1/block:
    post:
      operationId: block
      summary: Make identities count as never sent, and forget their impressions so far.
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/Identities" } }
      responses:
        "200":
          description: The block is on the topic.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [revision, changed, identities, impressions]
                properties:
                  revision: { $ref: "#/components/schemas/Revision" }
                  changed: { type: boolean }
                  identities: { type: integer, description: How many keys were not blocked before. }
                  impressions: { type: integer, description: How many impressions they are taken off. }
        default: { $ref: "#/components/responses/Error" }
  /v1/unblock:
    post:
      operationId: unblock
      summary: Make blocked identities count from now on. They are never blocked automatically again.
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/Identities" } }
      responses:
        "200":
          description: The unblock is on the topic.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [revision, changed, identities]
                properties:
                  revision: { $ref: "#/components/schemas/Revision" }
                  changed: { type: boolean }
                  identities: { type: integer, description: How many of the keys were blocked. }
        default: { $ref: "#/components/responses/Error" }
  /v1/traffic:
    get:
      operationId: traffic
      summary: The last five minutes of rate, lag and refusals, sampled every 3 s.
      responses:
        "200":
          description: What this instance has seen.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [rates, lags, refusals, ingest_instances]
                properties:
                  rates:
                    type: array
                    description: Events a second, oldest first.
                    items: { type: object, properties: { at: { type: string, format: date-time }, accepted: { type: number }, refused: { type: number } } }
                  lags:
                    type: array
                    items: { type: object, properties: { program: { type: string }, records: { type: integer }, seconds: { type: number } } }
                  refusals:
                    type: array
                    items: { type: object, properties: { reason: { type: string }, seller: { type: string }, recent: { type: integer }, total: { type: integer } } }
                  ingest_instances: { type: integer }
                  kafka_problem: { type: string }
                  ingest_problem: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /v1/pixel:
    get:
      operationId: pixelTools
      summary: Say whether this instance has the settings to build tags and check pixels.
      responses:
        "200":
          description: A problem names the settings that are missing. That request is then a 409.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                properties: { pixel_url: { type: string }, tag_problem: { type: string }, check_problem: { type: string } }
        default: { $ref: "#/components/responses/Error" }
  /v1/pixel/tag:
    post:
      operationId: tag
      summary: Build a signed tracking URL.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [seller_agent_url]
              properties:
                seller_agent_url: { type: string }
                package_id: { type: string, description: "Without it, the tag covers all of the seller's packages." }
                dialect: { type: string, enum: [adcp, gam, vast], default: adcp }
                pixel_url: { type: string, description: "Default: CAPLINE_PIXEL_URL." }
      responses:
        "200":
          description: The tag.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [url, registered]
                properties: { url: { type: string }, registered: { type: boolean, description: The catalog has the package. } }
        default: { $ref: "#/components/responses/Error" }
  /v1/pixel/outlook:
    post:
      operationId: outlook
      summary: Say what the catalog and the logs would make of a pixel that the caller has opened, and count nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [seller_agent_url, package_id, at, impression_id]
              properties:
                seller_agent_url: { type: string }
                package_id: { type: string }
                at: { type: string, format: date-time }
                impression_id: { type: string }
                identities: { type: array, items: { type: string, pattern: "^[0-9a-f]{32}$" } }
                nonce: { type: string, pattern: "^[0-9a-f]{16}$" }
      responses:
        "200":
          description: Its fate.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [fate, why]
                properties:
                  fate: { $ref: "#/components/schemas/Fate" }
                  why: { type: string }
                  notes: { type: array, items: { type: string } }
                  play_window_seconds: { type: integer, description: The package's at that time. }
        default: { $ref: "#/components/responses/Error" }
  /v1/pixel/check:
    post:
      operationId: checkPixel
      summary: Say whether a pixel would count toward a cap, and count nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, additionalProperties: false, required: [url], properties: { url: { type: string } } }
      responses:
        "200":
          description: Ingest's status and Capline-Result, and what it would publish.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [status, result, fate, why]
                properties:
                  status: { type: integer }
                  result: { type: string }
                  fate: { $ref: "#/components/schemas/Fate" }
                  why: { type: string }
                  notes: { type: array, items: { type: string } }
                  seller_agent_url: { type: string }
                  package_id: { type: string }
                  impression_id: { type: string }
                  identities: { type: array, items: { type: string } }
                  country: { type: string }
        default: { $ref: "#/components/responses/Error" }
components:
  securitySchemes:
    bearer: { type: http, scheme: bearer, description: "CAPLINE_ADMIN_TOKEN, one of CAPLINE_EXTRA_ADMIN_TOKENS, or a named token from CAPLINE_ADMIN_TOKENS_FILE." }
  headers:
    ETag: { description: "The state of one policy or package, for If-Match.", schema: { type: string } }
  parameters:
    IfMatch: { name: If-Match, in: header, description: "An ETag with its quotes, or *. The answer is 412 if the policy or package was changed or deleted since.", schema: { type: string } }
    IfNoneMatch: { name: If-None-Match, in: header, description: "With *, the answer is 412 if the policy or package exists.", schema: { type: string } }
    Active: { name: active, in: query, description: "False lists only the paused, and true only the others.", schema: { type: boolean } }
    LabelInPath: { name: fcap_key, in: path, required: true, schema: { $ref: "#/components/schemas/Label" } }
    Label: { name: fcap_key, in: query, schema: { $ref: "#/components/schemas/Label" } }
    Seller: { name: seller_agent_url, in: query, schema: { type: string } }
    PackageID: { name: package_id, in: query, schema: { type: string } }
    Search: { name: q, in: query, description: "Part of a name, in any case.", schema: { type: string } }
    After: { name: after, in: query, description: The `next` of the page before., schema: { type: string } }
    Limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 10000, default: 100 } }
  responses:
    Outcome:
      description: The change is on the topic, or the catalog already said so.
      headers:
        Capline-Revision: { required: true, schema: { $ref: "#/components/schemas/Revision" } }
        ETag: { $ref: "#/components/headers/ETag" }
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [revision, changed]
            properties:
              revision: { $ref: "#/components/schemas/Revision" }
              changed: { type: boolean, description: False when nothing had to be written. }
    Error:
      description: A 4xx changes nothing, but for a 409 to POST /v1/catalog, which lists what was not applied. After a 503, send the request again.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - properties:
                  more: { type: array, maxItems: 99, items: { $ref: "#/components/schemas/Problem" } }
                  present:
                    type: object
                    description: In a 412 for one policy or package, what it is now. Left out if it was deleted.
                    additionalProperties: false
                    required: [etag]
                    properties:
                      etag: { type: string }
                      policy: { $ref: "#/components/schemas/Policy" }
                      package: { $ref: "#/components/schemas/Package" }
  schemas:
    Problem:
      type: object
      required: [message]
      properties:
        field: { type: string, example: "packages[3].fcap_keys" }
        message: { type: string }
    Revision: { type: integer, format: int64, minimum: 0, description: How many changes the catalog holds. }
    Label: { type: string, pattern: "^[a-zA-Z0-9_-]+(:[a-zA-Z0-9_-]+)+$", maxLength: 256, example: "campaign:42" }
    Window:
      type: object
      additionalProperties: false
      required: [interval, unit]
      properties:
        interval: { type: integer, minimum: 1 }
        unit: { type: string, enum: [seconds, minutes, hours, days, weeks, months, campaign] }
    Policy:
      type: object
      description: A maximum with its window, a cooldown, or both. fcap_key may be left out where the path gives it.
      additionalProperties: false
      # make docs writes these properties from api.Policy.
      properties:
        "fcap_key": { "description": "The label whose impressions the policy limits.", "allOf": [{ "$ref": "#/components/schemas/Label" }] }
        "max_impression_count": { "description": "The most impressions in the window. A policy with only a cooldown leaves it out, or gives 0 and no window.", "type": "integer", "minimum": 0, "maximum": 10000 }
        "window": { "description": "The time in which the maximum holds, such as 1d, 7d, 120m, 2w, 1mo or campaign.", "allOf": [{ "$ref": "#/components/schemas/Window" }] }
        "suppress": { "description": "A cooldown after each impression, such as 30m, in seconds up to weeks.", "allOf": [{ "$ref": "#/components/schemas/Window" }] }
        "time_zone": { "description": "IANA zone in which days, weeks and months begin. Default: UTC.", "type": "string" }
        "starts_at": { "description": "Start of a campaign window, such as 2027-03-01T00:00:00Z.", "type": "string", "format": "date-time" }
        "ends_at": { "description": "The first moment after a campaign window.", "type": "string", "format": "date-time" }
        "per": { "description": "individuals also counts the identities that have arrived together with a user's. Only Capline's identity-match does that. Default: each identity by itself.", "type": "string", "enum": ["individuals", "devices", "cookies", "accounts"] }
        "strict": { "description": "Offer no more packages than impressions are left. Only Capline's identity-match does that, and it costs delivery: 6% in a simulation, and 31% when all of a user's visits came within a minute.", "type": "boolean" }
        "active": { "description": "False switches the policy off. Its impressions are still counted.", "type": "boolean", "default": true }
    Package:
      type: object
      additionalProperties: false
      required: [seller_agent_url, package_id, fcap_keys]
      # make docs writes these properties from catalog.Package.
      properties:
        "seller_agent_url": { "description": "The seller's agent URL. It is put in AdCP's canonical form, and a bare host gets https://.", "type": "string", "minLength": 1, "maxLength": 2048 }
        "package_id": { "description": "The seller's name for the package, with no control character, and no space at either end.", "type": "string", "minLength": 1, "maxLength": 256, "not": { "enum": ["*"] } }
        "fcap_keys": { "description": "The labels that its impressions count toward.", "type": "array", "maxItems": 64, "items": { "$ref": "#/components/schemas/Label" } }
        "play_window": { "description": "How long one answer may be played for, such as 4h for a stitched stream or 7d for a download. Default: the replay window.", "allOf": [{ "$ref": "#/components/schemas/Window" }] }
        "active": { "description": "False makes the package ineligible for everyone.", "type": "boolean", "default": true }
    Fate:
      type: string
      description: What becomes of a pixel. Only `counts` counts toward a cap.
      enum: [counts, refused, context_only, unregistered, no_policy, duplicate, reused_token, blocked, dead_letter, unknown]
    SellerTally:
      type: object
      additionalProperties: false
      required: [seller_agent_url, events, duplicates, reused_tokens, context_only, dead_letters, unregistered]
      properties:
        seller_agent_url: { type: string, description: "`unknown` stands for all sellers without a registered package." }
        events: { type: integer, description: All that the workers read. }
        duplicates: { type: integer }
        reused_tokens: { type: integer }
        context_only: { type: integer }
        dead_letters: { type: integer }
        unregistered: { type: integer, description: Events of a package that was not registered then. }
        unusable_identities: { type: object, description: By type., additionalProperties: { type: integer } }
    Inspection:
      type: object
      additionalProperties: false
      required: [at, revision, identities, labels, impressions, impressions_total, stored, notes]
      properties:
        at: { type: string, format: date-time }
        revision: { $ref: "#/components/schemas/Revision" }
        identities:
          type: array
          description: Those that were asked about, and then linked ones.
          items:
            type: object
            additionalProperties: false
            required: [number, key, impressions]
            properties:
              number: { type: integer, description: "Its place in this list, from 1. The rest of the answer names it so." }
              key: { type: string, pattern: "^[0-9a-f]{32}$" }
              asked: { type: integer, description: "Its place in the request, from 1. Absent for a linked identity." }
              impressions: { type: integer }
              erased_at: { type: string, format: date-time }
              blocked_at: { type: string, format: date-time, description: Present while it is blocked. }
        labels: { type: array, description: The capped ones first., items: { $ref: "#/components/schemas/Standing" } }
        impressions: { type: array, description: Newest first., items: { $ref: "#/components/schemas/Impression" } }
        reused: { type: array, description: "Those that do not count because their token was reused, newest first.", items: { $ref: "#/components/schemas/Impression" } }
        impressions_total: { type: integer }
        stored:
          type: object
          description: The asked identities' cap state, held against the rule.
          additionalProperties: false
          required: [agrees, entries, entries_wrong, differences]
          properties:
            agrees: { type: boolean }
            entries: { type: integer }
            entries_wrong: { type: integer }
            differences:
              type: array
              maxItems: 20
              items:
                type: object
                additionalProperties: false
                required: [identity, field]
                properties:
                  identity: { type: integer }
                  field: { type: string }
                  stored_until: { type: string, format: date-time }
                  expected_until: { type: string, format: date-time }
        notes: { type: array, items: { type: string } }
    Impression:
      type: object
      additionalProperties: false
      required: [at, identities, fcap_keys, counts_toward]
      properties:
        at: { type: string, format: date-time }
        seller_agent_url: { type: string, description: "Absent, like package_id, if the package was never registered." }
        package_id: { type: string }
        identities: { type: array, items: { type: integer } }
        fcap_keys: { type: array, description: The package's labels at that time., items: { $ref: "#/components/schemas/Label" } }
        counts_toward: { type: array, description: The labels in whose window it is., items: { $ref: "#/components/schemas/Label" } }
    Standing:
      type: object
      additionalProperties: false
      required: [fcap_key, state, count, count_linked, stored_agrees, explanation]
      properties:
        fcap_key: { $ref: "#/components/schemas/Label" }
        policy: { $ref: "#/components/schemas/Policy" }
        policy_description: { type: string, example: "5 per 7d, cooldown 30m" }
        state: { type: string, enum: [capped, cooldown, free, paused, no_policy] }
        count: { type: integer, description: "Impressions in the window, or all of them if there is no maximum." }
        count_linked: { type: integer, description: How many of them count through an identity that was not asked about. }
        window_start: { type: string, format: date-time }
        offers_left: { type: integer, description: "Under a strict policy, the most of the label's packages that an answer offers, holds aside." }
        capped_until: { type: string, format: date-time, description: "When the cap lifts. Under a paused policy, when it would." }
        capped_by: { type: string, format: date-time, description: The time of the impression that decides capped_until. }
        stored_agrees: { type: boolean }
        explanation: { type: string }
    Estimate:
      type: object
      description: A number of identities. The true one is within the margin at least 19 times in 20.
      additionalProperties: false
      required: [value, margin]
      properties:
        value: { type: integer }
        margin: { type: integer, description: 0 when exact. }
    Preview:
      type: object
      additionalProperties: false
      required: [at, revision, exact, sampled, users_read, identities, changed, newly_capped, freed, longer, shorter, fewer_offers, more_offers, labels, labels_touched]
      properties:
        at: { type: string, format: date-time }
        revision: { $ref: "#/components/schemas/Revision" }
        exact: { type: boolean }
        sampled: { type: number, description: The share of users that was read. }
        users_read: { type: integer }
        identities: { $ref: "#/components/schemas/Estimate" }
        changed: { $ref: "#/components/schemas/Estimate" }
        newly_capped: { $ref: "#/components/schemas/Estimate" }
        freed: { $ref: "#/components/schemas/Estimate" }
        longer: { $ref: "#/components/schemas/Estimate" }
        shorter: { $ref: "#/components/schemas/Estimate" }
        fewer_offers: { $ref: "#/components/schemas/Estimate" }
        more_offers: { $ref: "#/components/schemas/Estimate" }
        per_individuals: { type: boolean, description: "A touched label counts people, before or after. Linked identities are then among those concerned." }
        strict: { type: boolean, description: "A touched label is strict, before or after. Only then can fewer_offers and more_offers count anyone: those who stay eligible, and are offered another number of packages." }
        labels_touched: { type: integer }
        descriptions:
          type: array
          description: For each change of a list, its policy or package in words. A side is absent where there is none.
          items: { type: object, additionalProperties: false, properties: { before: { type: string }, after: { type: string } } }
        labels:
          type: array
          maxItems: 100
          description: The touched labels that cap someone, those that change most first.
          items:
            type: object
            additionalProperties: false
            required: [fcap_key, capped_before, capped_after]
            properties:
              fcap_key: { $ref: "#/components/schemas/Label" }
              capped_before: { $ref: "#/components/schemas/Estimate" }
              capped_after: { $ref: "#/components/schemas/Estimate" }
    Delivery:
      type: object
      description: Counts of impressions, with the day, seller and package that they are for, where those apply.
      required: [impressions, context_only, over_delivered, over_delivered_people, over_delivered_late]
      properties:
        day: { type: string, format: date }
        seller_agent_url: { type: string }
        package_id: { type: string }
        impressions: { type: integer }
        context_only: { type: integer }
        over_delivered: { type: integer, description: "Came while one of their identities was capped, under the policy of their time." }
        over_delivered_people: { type: integer, description: "Came when their identities and the linked ones together had none left. It includes over_delivered." }
        over_delivered_late: { type: integer, description: "Those of over_delivered_people that Identity Match was already refusing at the earliest time at which the seller can have asked." }
    Report:
      allOf:
        - $ref: "#/components/schemas/Delivery"
        - required: [fcap_key, at, revision, from, to, time_zone, people_reached, identities_reached, identities_capped, frequency, sellers, packages, days, notes]
          properties:
            fcap_key: { $ref: "#/components/schemas/Label" }
            policy: { $ref: "#/components/schemas/Policy" }
            policy_description: { type: string }
            at: { type: string, format: date-time }
            revision: { $ref: "#/components/schemas/Revision" }
            from: { type: string, format: date }
            to: { type: string, format: date }
            time_zone: { type: string }
            people_reached: { type: integer, description: "Each identity joins the best-linked among itself and those that it has arrived with. Those that join the same one are a person." }
            identities_reached: { type: integer }
            identities_capped: { type: integer, description: "Now, whatever the days." }
            frequency:
              type: array
              items:
                type: object
                additionalProperties: false
                required: [from, to, identities, people]
                properties: { from: { type: integer }, to: { type: integer }, identities: { type: integer }, people: { type: integer } }
            sellers: { type: array, items: { $ref: "#/components/schemas/Delivery" } }
            tallies:
              type: array
              description: For each seller that has ever had the label, over all of its packages, by days in UTC.
              items: { $ref: "#/components/schemas/SellerTally" }
            packages: { type: array, items: { $ref: "#/components/schemas/Delivery" } }
            days: { type: array, items: { $ref: "#/components/schemas/Delivery" } }
            rows: { type: array, items: { $ref: "#/components/schemas/Delivery" } }
            notes: { type: array, items: { type: string } }
    Catalog:
      type: object
      additionalProperties: false
      properties:
        version: { type: integer, enum: [1] }
        policies: { type: array, items: { $ref: "#/components/schemas/Policy" } }
        packages: { type: array, items: { $ref: "#/components/schemas/Package" } }
    Change:
      type: object
      required: [kind]
      properties:
        kind: { type: string, enum: [put_policy, delete_policy, put_package, delete_package, erase, block, unblock, repair] }
        fcap_key: { $ref: "#/components/schemas/Label" }
        seller_agent_url: { type: string }
        package_id: { type: string }
        policy: { $ref: "#/components/schemas/Policy" }
        package: { $ref: "#/components/schemas/Package" }
        identities: { type: integer, description: "How many were erased, blocked or unblocked." }
        cause: { $ref: "#/components/schemas/Cause" }
    Cause: { type: string, enum: [shared, placeholder], description: Why Capline made a block by itself. An operator's has none. }
    Identities:
      type: object
      additionalProperties: false
      required: [identities]
      properties:
        identities:
          type: array
          minItems: 1
          maxItems: 1000
          items:
            type: string
            example: "rampid:abc"
            description: "A token, an address such as hashed_email:sam@example.com, or a key. Only an inspection takes a token with a comma, a semicolon, a quote, a space or a character beyond ASCII."
        seller_agent_url: { type: string, description: The seller that sends them. A publisher_first_party id needs it. }
    Sweep:
      type: object
      additionalProperties: false
      required: [from_revision, to_revision, users_done, users_total, entries_raised, entries_lowered, started_at, seconds_left]
      properties:
        from_revision: { $ref: "#/components/schemas/Revision" }
        to_revision: { $ref: "#/components/schemas/Revision" }
        labels: { type: integer, description: How many labels the changes touched. }
        identities_erased: { type: integer }
        full: { type: boolean, description: The sweep reads everyone. }
        users_done: { type: integer }
        users_total: { type: integer, description: 0 while they are being listed. }
        entries_raised: { type: integer, description: Missing or too short. }
        entries_lowered: { type: integer, description: Too long or surplus. }
        started_at: { type: string, format: date-time }
        finished_at: { type: string, format: date-time }
        seconds_left: { type: number }
    Line:
      type: object
      description: For a client that accepts application/x-ndjson, long work answers in lines. The last holds the result or an error.
      properties:
        progress: { type: object, properties: { done: { type: integer }, total: { type: integer } } }
        result: { type: object }
        error: { $ref: "#/components/schemas/Problem" }
