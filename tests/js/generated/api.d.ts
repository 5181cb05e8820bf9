// `npm run generate` writes this file from the daemon's OpenAPI document.

export interface paths {
    "/api/v1/actions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Actions, newest first */
        get: {
            parameters: {
                query?: {
                    before?: number;
                    incident?: number;
                    limit?: number;
                    target?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Actions"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        /** Ask for an action; a refusal is a 200 */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ActionRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Action"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/actions/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** An action */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Action"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/actions/{id}/dismiss": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Say that its unknown outcome has been looked into */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Action"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/actions/{id}/undo": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Ask for its inverse, once; a refusal is a 200 */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Action"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/activity": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Findings over time */
        get: {
            parameters: {
                query?: {
                    incident?: number;
                    rule?: string;
                    target?: string;
                    within?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Activity"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/approvals": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Actions that wait for a person */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Approvals"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/approvals/{id}/approve": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Let it run, once */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": components["schemas"]["AnswerRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Action"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/approvals/{id}/deny": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Refuse it */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": components["schemas"]["AnswerRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Action"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/ask": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Ask the model */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["AskRequest"];
                };
            };
            responses: {
                /** @description A line of JSON for each event */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/x-ndjson": components["schemas"]["AskEvent"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/audit": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The audit, newest first */
        get: {
            parameters: {
                query?: {
                    action?: number;
                    before?: number;
                    limit?: number;
                    target?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Audit"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/audit/probes": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** What packs' probes have asked, newest first */
        get: {
            parameters: {
                query?: {
                    limit?: number;
                    target?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["ProbeUses"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/clusters": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Kinds of unexplained line, newest first */
        get: {
            parameters: {
                query?: {
                    before?: number;
                    limit?: number;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Clusters"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/clusters/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** A cluster */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Cluster"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/clusters/{id}/accept": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Put the draft to work */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Cluster"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/clusters/{id}/draft": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Draft and backtest a rule */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Cluster"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/clusters/{id}/explain": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Put it to the model */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Cluster"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/clusters/{id}/noise": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Mark it as harmless */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Cluster"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/explain": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** What the rules make of a line; it changes nothing */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ExplainRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["LineTrace"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/folder-check": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The latest full check of a target's folder */
        get: {
            parameters: {
                query: {
                    target: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["FolderCheck"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        /** Check a target's folder again */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["FolderCheckRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["FolderCheck"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/history": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Health samples over time */
        get: {
            parameters: {
                query?: {
                    target?: string;
                    within?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["History"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/incidents": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Incidents, newest first */
        get: {
            parameters: {
                query?: {
                    before?: number;
                    caused_by?: number;
                    consequences?: boolean;
                    cursor?: string;
                    limit?: number;
                    min_severity?: components["schemas"]["Severity"];
                    order?: components["schemas"]["IncidentOrder"];
                    q?: string;
                    resolved?: boolean;
                    rule?: string;
                    since?: string;
                    state?: components["schemas"]["IncidentState"];
                    target?: string;
                    total?: boolean;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Incidents"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/incidents/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** An incident */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Incident"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/incidents/{id}/ack": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Stop its reminders */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Incident"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        /** Take that back */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Incident"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/incidents/{id}/fix": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Ask for one of its story's fixes; a refusal is a 200 */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["FixRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Action"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/incidents/{id}/resolve": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Close it */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Incident"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/incidents/{id}/silence": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Send no notice for a time */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["Silence"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Incident"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/incidents/{id}/story": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** What led to it, and what was done */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Story"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/invitation": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Who is invited */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Identity"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        /** Choose a password, and sign in */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["PasswordRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Session"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/kinds": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** What can be done to a target */
        get: {
            parameters: {
                query: {
                    target: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Kinds"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/lines": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The latest retained lines, oldest first */
        get: {
            parameters: {
                query: {
                    contains?: string;
                    limit?: number;
                    source?: string;
                    target: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Lines"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/live": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Lines and matches, as they come */
        get: {
            parameters: {
                query?: {
                    target?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description A line of JSON for each event */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/x-ndjson": components["schemas"]["LiveEvent"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/maintenance": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Start or end a target's maintenance */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["MaintenanceRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["TargetState"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/me": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Who is asking, and their rights */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Identity"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/model-calls": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Calls to the model, newest first */
        get: {
            parameters: {
                query?: {
                    before?: number;
                    limit?: number;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["ModelCalls"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/model-calls/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** A call, with exactly what was sent */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["ModelCall"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/mutes": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Mutes, oldest first */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Mutes"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        /** Mute a rule or a resource on a target */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["MuteRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Mute"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/mutes/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Undo a mute */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Mute"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/packs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The packs folder's files, and each pack's rights */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Packs"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/packs-folder": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Create the packs folder */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["PacksFolder"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/packs/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The text of a TOML pack, or a template for a new one */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["PackText"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/packs/{id}/revoke": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Take a right out of its grant */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["RevokeRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Revoked"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/packs/{id}/save": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Save a draft whose tests pass */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["PackSaveRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["PackSaving"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/packs/{id}/try": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Test a draft, and play the retained log through it */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["PackDraftRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["PackTrial"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/password": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Change one's own password */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["PasswordChange"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["PasswordChanged"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/sessions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Sign a browser in */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Session"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        /** Sign out */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["SignedOut"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/settings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** What can be changed, and who has changed what */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Settings"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/settings/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** A form, filled in but for its secrets */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["SettingsForm"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/settings/{id}/remove": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Remove a target, a channel or the model */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["SettingsRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["SettingsResult"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/settings/{id}/save": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Test a change, and save it if it passes */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["SettingsRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["SettingsResult"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/settings/{id}/test": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Test a change, and save nothing */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["SettingsRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["SettingsResult"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/settings/{id}/trust": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Trust a host key, and test again */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["SettingsRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["SettingsResult"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/setup": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The questions */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["SetupForm"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/setup/save": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Write the config, and start */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["SaveRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["SetupSaving"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/setup/test": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Test one section */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["TestRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["SetupTrial"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/setup/trust": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Trust a host key, and test SSH */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["TrustRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["SetupTrial"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/shadow": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** What packs in shadow have found */
        get: {
            parameters: {
                query?: {
                    target?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Shadow"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/status": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** How each target is doing, and what needs a person */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Status"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/task-reports": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Report on an outside task */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["TaskReport"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Task"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Tasks, newest first */
        get: {
            parameters: {
                query?: {
                    before?: number;
                    limit?: number;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Tasks"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        /** Run a command until it works */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["TaskRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Task"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** A task and its attempts */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Task"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{id}/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Kill it */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Task"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{id}/retry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Try it again */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: number;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Task"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tickets": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Make a sign-in ticket */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Ticket"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/timeline": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Boots, outages and changes, newest first */
        get: {
            parameters: {
                query?: {
                    target?: string;
                    within?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Timeline"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/users": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Users, by name */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Users"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        /** Add and invite a user */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["UserRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Invitation"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/users/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Remove them */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["User"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/users/{id}/invitation": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** End their password, and invite them again */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Invitation"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/users/{id}/rights": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Set their role and targets */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["RightsRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["User"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/users/{id}/token": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Replace their token */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["UserToken"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/watches": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Watched processes */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Watches"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        /** Run and watch a process */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["WatchRequest"];
                };
            };
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Watch"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/watches/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** End its process group, and forget it */
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Watch"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/watches/{id}/restart": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Start it again */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Watch"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/watches/{id}/result": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Its current errors */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["WatchResult"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/watches/{id}/stop": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** End its process group, and keep it */
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The answer */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Watch"];
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/metrics": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The status, for Prometheus */
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description The metrics */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/openmetrics-text": string;
                    };
                };
                /** @description Why it was not done */
                default: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Refusal"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /** @description What an action and its entries in the audit both tell. */
        Action: {
            args: {
                [key: string]: string;
            };
            caution: string | null;
            class: components["schemas"]["Class"] | null;
            command: string;
            /** Format: date-time */
            created: string;
            evidence: string[];
            /** Format: int64 */
            id: number;
            /** Format: int64 */
            incident: number | null;
            kind: string;
            note: string;
            open: boolean;
            origin: string;
            output: string;
            pack_file: string | null;
            /** @description The name of the player that it kicks or bans. */
            player: string | null;
            reason: string;
            /** Format: uint64 */
            repeats: number;
            state: components["schemas"]["ActionState"];
            target: string;
            /** @description What would take it back, for as long as that is on offer. */
            undo: components["schemas"]["Offer"] | null;
            /**
             * Format: int64
             * @description The action that it takes back.
             */
            undoes: number | null;
            /** Format: date-time */
            updated: string;
            via: string;
        };
        /** @description It has no class and no origin: the executor works out the one, and the token tells the other. */
        ActionRequest: {
            /** @default {} */
            args?: {
                [key: string]: string;
            };
            kind: string;
            reason?: string | null;
            target: string;
        };
        Actions: {
            actions: components["schemas"]["Action"][];
        };
        /** @enum {string} */
        ActionState: "pending" | "queued" | "running" | "verifying" | "done" | "verified" | "unverified" | "failed" | "unknown" | "refused" | "skipped" | "escalated" | "dry-run";
        Activity: {
            /** @description Findings in each step. The last step is still going on. */
            counts: number[];
            /** Format: date-time */
            start: string;
            /** Format: uint64 */
            step_ms: number;
        };
        AnswerRequest: {
            /** @description The approval's, as it was shown. */
            digest?: string | null;
        };
        /** @description What an action and its entries in the audit both tell. */
        Approval: {
            args: {
                [key: string]: string;
            };
            caution: string | null;
            class: components["schemas"]["Class"] | null;
            command: string;
            /** Format: date-time */
            created: string;
            /** @description Send it with the answer, which then holds only for what is shown here. Null for a viewer. */
            digest: string | null;
            /** @description It was asked for during a dry run, so approving it sends nothing. */
            dry_run: boolean;
            evidence: string[];
            /** Format: date-time */
            expires: string;
            /** Format: int64 */
            id: number;
            /** Format: int64 */
            incident: number | null;
            kind: string;
            note: string;
            /** @description Why the caller may not approve it. */
            objection: string | null;
            open: boolean;
            origin: string;
            output: string;
            pack_file: string | null;
            /** @description The name of the player that it kicks or bans. */
            player: string | null;
            /** @description None if the game's endpoints have not answered. */
            players: components["schemas"]["Players"] | null;
            reason: string;
            /** Format: uint64 */
            repeats: number;
            state: components["schemas"]["ActionState"];
            target: string;
            /** @description What would take it back, for as long as that is on offer. */
            undo: components["schemas"]["Offer"] | null;
            /**
             * Format: int64
             * @description The action that it takes back.
             */
            undoes: number | null;
            /** Format: date-time */
            updated: string;
            via: string;
        };
        Approvals: {
            approvals: components["schemas"]["Approval"][];
        };
        /** @description A line of the streamed answer. The last is `answer` or `error`. */
        AskEvent: {
            model: string;
            /** @constant */
            type: "start";
        } | {
            text: string;
            /** @constant */
            type: "text";
        } | {
            input: unknown;
            name: string;
            /** @constant */
            type: "tool";
        } | {
            answer: string;
            calls: number[];
            /** Format: int64 */
            conversation: number;
            model: string;
            /** @constant */
            type: "answer";
        } | {
            error: string;
            /** @constant */
            type: "error";
        } | {
            /** @constant */
            type: "waiting";
        };
        AskRequest: {
            /**
             * @description With no `conversation`, go on with the latest.
             * @default false
             */
            continue?: boolean;
            /** Format: int64 */
            conversation?: number | null;
            question: string;
        };
        Attempt: {
            /** @description What the packs made of its output. */
            diagnosis: string | null;
            /** Format: uint64 */
            duration_ms: number | null;
            last_lines: string[];
            /**
             * Format: uint
             * @description From 1.
             */
            number: number;
            /** @description `ok`, `error`, `timeout`, `stalled`, `interrupted` or `killed`. None while it runs. */
            outcome: components["schemas"]["AttemptOutcome"] | null;
            reason: string;
            /** Format: date-time */
            started: string;
        };
        /** @enum {string} */
        AttemptOutcome: "ok" | "error" | "timeout" | "stalled" | "interrupted" | "killed";
        Audit: {
            entries: components["schemas"]["AuditEntry"][];
        };
        /** @description What an action and its entries in the audit both tell. */
        AuditEntry: {
            /** Format: int64 */
            action: number;
            /** @description Who or what took this step: a user's name, `operator`, `picket`, or another origin. */
            actor: string;
            /** @description How that reached Picket, such as `token` or `dashboard`. */
            actor_via: components["schemas"]["Via"];
            args: {
                [key: string]: string;
            };
            class: components["schemas"]["Class"] | null;
            command: string;
            event: components["schemas"]["AuditEvent"];
            /** Format: int64 */
            id: number;
            /** Format: int64 */
            incident: number | null;
            kind: string;
            note: string;
            origin: string;
            pack_file: string | null;
            /** @description The name of the player that it kicks or bans. */
            player: string | null;
            reason: string;
            /** Format: uint64 */
            repeats: number;
            target: string;
            /** Format: date-time */
            time: string;
            /**
             * Format: int64
             * @description The action that it takes back.
             */
            undoes: number | null;
            via: string;
        };
        /** @enum {string} */
        AuditEvent: "pending" | "queued" | "running" | "verifying" | "done" | "verified" | "unverified" | "failed" | "unknown" | "refused" | "skipped" | "escalated" | "dry-run" | "approved" | "intent" | "dismissed";
        /** @enum {string} */
        CallOutcome: "waiting" | "answered" | "invalid" | "refused" | "cut-off" | "unreachable" | "failed" | "abandoned";
        ChangedFinding: {
            /** Format: uint64 */
            after: number;
            /**
             * Format: uint64
             * @description How often it is found now, and with the draft.
             */
            before: number;
            /** @description The line that led to it. */
            example: string | null;
            /** @description It can be another pack, whose finding the draft hides or uncovers. */
            pack: string;
            rule: string;
            severity: components["schemas"]["Severity"];
            summary: string;
            target: string;
        };
        Channel: {
            kind: string;
            /** Format: date-time */
            last_delivery: string | null;
            last_error: string | null;
            name: string;
            /** Format: uint32 */
            rejected: number;
            /** Format: uint64 */
            shed: number;
            state: components["schemas"]["ChannelState"];
            /** Format: uint32 */
            waiting: number;
        };
        /** @enum {string} */
        ChannelState: "untried" | "ok" | "retrying" | "rejecting" | "refused" | "gone";
        /** @enum {string} */
        Class: "safe" | "risky";
        Cluster: {
            answer: components["schemas"]["ModelAnswer"] | null;
            /** Format: uint64 */
            count: number;
            /** @description The rule that was last drafted for a person to accept. A rule for noise is never one. */
            draft: components["schemas"]["Draft"] | null;
            examples: string[];
            /** Format: date-time */
            first_seen: string;
            /** Format: uint64 */
            id: number;
            inquiry: components["schemas"]["Inquiry"];
            /** Format: date-time */
            last_seen: string;
            /** @description Why the last call gave no answer. An earlier `answer` stays. */
            note: string | null;
            /** @description The rule that accepting the draft, or marking it as noise, put in the packs folder. */
            rule: components["schemas"]["ClusterRule"] | null;
            severity: components["schemas"]["Severity"];
            state: components["schemas"]["ClusterState"];
            targets: string[];
            template: string;
            /** @description Why marking it as noise made no rule, so that its lines still raise incidents. */
            why_no_rule: string | null;
        };
        ClusterRule: {
            id: string;
            /**
             * Format: uint64
             * @description How many retained lines it matched when it was made.
             */
            matched: number;
            /** @description It only keeps the lines from counting as failures. */
            noise: boolean;
            pattern: string;
            /** @description Why it is not. */
            problem: string | null;
            /** @description It is at work now, on each target that has had these lines. */
            running: boolean;
        };
        Clusters: {
            clusters: components["schemas"]["Cluster"][];
        };
        /** @enum {string} */
        ClusterState: "open" | "noise" | "learned";
        /**
         * @description The worst come first. Only `well` is good news.
         * @enum {string}
         */
        Condition: "critical" | "failing" | "unknown" | "warning" | "stopped" | "starting" | "maintenance" | "well";
        Connector: {
            error: string | null;
            metrics: {
                [key: string]: number;
            };
            name: string;
            state: components["schemas"]["ConnectorState"];
            target: string;
        };
        /** @enum {string} */
        ConnectorState: "connecting" | "up" | "down" | "absent";
        /** @description Who made a decision. */
        Decider: {
            /** @description A user's name, or such as `operator`. */
            actor: string;
            /** @description Such as `token` or `dashboard`. */
            via: components["schemas"]["Via"];
        };
        Diagnostic: {
            file: string | null;
            hint: string | null;
            /** Format: uint32 */
            line: number | null;
            message: string;
        };
        Draft: {
            /**
             * Format: uint64
             * @description Retained lines that it was tried on.
             */
            lines: number;
            /** Format: uint64 */
            matched: number;
            objection: string | null;
            pattern: string;
            rule: string;
            toml: string;
        };
        Edit: {
            actor: string;
            /** @description What they did, such as `removed the channel ops`. */
            summary: string;
            /** Format: date-time */
            time: string;
            via: components["schemas"]["Via"];
        };
        Evidence: {
            /**
             * Format: uint64
             * @description Its number in its file, from 1, if that is known.
             */
            line: number | null;
            source: string;
            text: string;
        };
        ExplainedDecision: {
            args: {
                [key: string]: string;
            };
            class: components["schemas"]["Class"] | null;
            command: string;
            kind: string;
            verdict: components["schemas"]["Verdict"];
            why: string;
        };
        /** @description What a finding and an incident both tell. */
        ExplainedFinding: {
            actions: components["schemas"]["Proposal"][];
            advice: string | null;
            cause: string | null;
            decisions: components["schemas"]["ExplainedDecision"][];
            evidence: components["schemas"]["Evidence"][];
            fallback: boolean;
            fields: {
                [key: string]: string;
            };
            /** Format: uint64 */
            first_line: number | null;
            key: string;
            /** Format: uint64 */
            last_line: number | null;
            /** Format: uint64 */
            line: number | null;
            pack: string;
            rule: string;
            severity: components["schemas"]["Severity"];
            shadow: boolean;
            source: string;
            stream: string | null;
            summary: string;
            title: string;
            worth_retrying: boolean | null;
        };
        ExplainRequest: {
            /** @description As a log's `format` key. By default, it is the one that all the target's logs have. */
            format?: string | null;
            target?: string | null;
            text: string;
        };
        /**
         * @description The outcome of a match.
         * @enum {string}
         */
        Fate: "hit" | "hidden" | "disabled" | "counted" | "waiting" | "cleared" | "ignored" | "excluded" | "unused" | "fault";
        /** @description What a finding and an incident both tell. */
        Finding: {
            actions: components["schemas"]["Proposal"][];
            advice: string | null;
            cause: string | null;
            evidence: components["schemas"]["Evidence"][];
            fallback: boolean;
            fields: {
                [key: string]: string;
            };
            /** Format: uint64 */
            first_line: number | null;
            key: string;
            /** Format: uint64 */
            last_line: number | null;
            /** Format: uint64 */
            line: number | null;
            pack: string;
            rule: string;
            severity: components["schemas"]["Severity"];
            source: string;
            stream: string | null;
            summary: string;
            title: string;
            worth_retrying: boolean | null;
        };
        /** @description An action that the incident's rule proposed, or that was tried for it. */
        Fix: {
            /**
             * Format: int64
             * @description The latest action that asked for the same.
             */
            action: number | null;
            args: {
                [key: string]: string;
            };
            caution: string | null;
            class: components["schemas"]["Class"];
            command: string;
            /** @description Send it to ask for this fix. It works once. Null if there is an objection. */
            digest: string | null;
            kind: string;
            /** @description Why the caller cannot ask for it now. */
            objection: string | null;
            reason: string;
        };
        FixRequest: {
            /** @description That of one of the story's `fixes`. */
            digest: string;
        };
        FolderCheck: {
            latest: components["schemas"]["FolderReport"] | null;
            /** @description Null if the target has no `root`, and so cannot be checked. */
            root: string | null;
            /** @description A check is under way, and `latest` is the one before it. */
            running: boolean;
            target: string;
        };
        FolderCheckRequest: {
            target: string;
        };
        FolderReport: {
            /** Format: date-time */
            began: string;
            /** Format: uint64 */
            count: number;
            /** Format: uint64 */
            duration_ms: number;
            /** @description The worst 200. */
            findings: components["schemas"]["Finding"][];
            /** @description Why the folder, or a part of it, was not checked. With any, a `count` of 0 is no good news. */
            gaps: string[];
        };
        /** @enum {string} */
        Grade: "ok" | "warning" | "failed";
        /** @description As much of an incident as a line in a list shows. */
        Headline: {
            /**
             * Format: int64
             * @description The incident that explains it, under which it is listed and not told.
             */
            caused_by: number | null;
            /** Format: uint64 */
            count: number;
            /**
             * Format: uint64
             * @description How long it lasted, once it has ended. The quiet that ended it does not count.
             */
            duration_ms: number | null;
            fallback: boolean;
            /** @description It keeps recovering and coming back, or did so until it ended. */
            flapping: boolean;
            /** Format: int64 */
            id: number;
            /** Format: date-time */
            last_seen: string;
            /** @description It is `silenced` because a mute covers it. */
            muted: boolean;
            pack: string;
            /** Format: date-time */
            resolved_at: string | null;
            /** @description What ended it: `recovery`, `action`, `quiet` or `person`. */
            resolved_by: components["schemas"]["Resolution"] | null;
            rule: string;
            severity: components["schemas"]["Severity"];
            /** Format: date-time */
            silenced_until: string | null;
            state: components["schemas"]["IncidentState"];
            summary: string;
            target: string;
        };
        Heartbeat: {
            /** @description Why it is failing or withheld. */
            error: string | null;
            /** Format: date-time */
            last_delivery: string | null;
            /** @description `starting`, `ok`, `failing`, or `withheld` while Picket is not doing its job. */
            state: components["schemas"]["HeartbeatState"];
        };
        /** @enum {string} */
        HeartbeatState: "starting" | "ok" | "failing" | "withheld";
        History: {
            series: components["schemas"]["Series"][];
            /**
             * Format: uint64
             * @description With `within`, each point is the highest reading in a step of this length. A step with no
             *     reading has no point.
             */
            step_ms: number | null;
        };
        /** @description Who is asking. */
        Identity: {
            /** @description A user's name, or `operator`. */
            name: string;
            /** @description The session can only read, until its holder signs in again. */
            read_only: boolean;
            role: components["schemas"]["UserRole"];
            /** @description Null for all. */
            targets: string[] | null;
        };
        /** @description What has become of an incident. */
        Incident: {
            actions: components["schemas"]["Proposal"][];
            advice: string | null;
            /** @description What its pack said when it recovered. */
            all_clear: string | null;
            cause: string | null;
            /**
             * Format: int64
             * @description The incident that explains it, under which it is listed and not told.
             */
            caused_by: number | null;
            /**
             * Format: uint64
             * @description For an unexplained line, the cluster that it went to.
             */
            cluster: number | null;
            /** Format: uint64 */
            count: number;
            /**
             * Format: uint64
             * @description How long it lasted, once it has ended. The quiet that ended it does not count.
             */
            duration_ms: number | null;
            evidence: components["schemas"]["Evidence"][];
            fallback: boolean;
            fields: {
                [key: string]: string;
            };
            /** @description Its first finding, if that says something other than the worst does. */
            first: components["schemas"]["Occurrence"] | null;
            /** Format: date-time */
            first_seen: string;
            /** @description It keeps recovering and coming back, or did so until it ended. */
            flapping: boolean;
            /** Format: int64 */
            id: number;
            key: string | null;
            /** Format: date-time */
            last_seen: string;
            /** @description Its latest finding, likewise. */
            latest: components["schemas"]["Occurrence"] | null;
            /**
             * Format: int64
             * @description The action that mended it.
             */
            mended_by: number | null;
            /** @description It is `silenced` because a mute covers it. */
            muted: boolean;
            pack: string;
            /**
             * Format: uint
             * @description How many different players its findings named, counted up to 200.
             */
            players: number;
            /** Format: date-time */
            resolved_at: string | null;
            /** @description What ended it: `recovery`, `action`, `quiet` or `person`. */
            resolved_by: components["schemas"]["Resolution"] | null;
            /** @description The resources that its findings named, 200 at most. */
            resources: string[];
            rule: string;
            severity: components["schemas"]["Severity"];
            /** Format: date-time */
            silenced_until: string | null;
            source: string;
            state: components["schemas"]["IncidentState"];
            stream: string | null;
            summary: string;
            target: string;
            title: string;
            worth_retrying: boolean | null;
        };
        /**
         * @description The latest come first in both.
         * @enum {string}
         */
        IncidentOrder: "first-seen" | "last-seen";
        /** @description Consequences are only listed under their causes, and are in neither count. */
        IncidentOverview: {
            /** @description The last 3 that ended within a day. */
            ended: components["schemas"]["Trouble"][];
            /**
             * Format: uint64
             * @description How many are open or acknowledged.
             */
            open: number;
            /**
             * Format: uint64
             * @description How many more have not ended, but are silenced or muted.
             */
            silenced: number;
            /** @description The worst 10 of the open ones. */
            worst: components["schemas"]["Trouble"][];
        };
        Incidents: {
            incidents: components["schemas"]["Incident"][];
            /** @description The `cursor` of the next page, if there is one. */
            next: string | null;
            /**
             * Format: uint
             * @description How many fit, on all pages together. Null unless it was asked for.
             */
            total: number | null;
        };
        /** @enum {string} */
        IncidentState: "open" | "acknowledged" | "silenced" | "resolved";
        /** @enum {string} */
        Inquiry: "unasked" | "asking" | "answered" | "unanswered";
        /** @description It lets one person choose the user's password. */
        Invitation: {
            has_password: boolean;
            has_token: boolean;
            invitation: string;
            /**
             * Format: date-time
             * @description When their invitation runs out, if they have one that still works.
             */
            invited_until: string | null;
            /** @description Null if there is no `public_url`. */
            link: string | null;
            name: string;
            role: components["schemas"]["UserRole"];
            /**
             * Format: uint
             * @description How many browsers they are signed in on.
             */
            sessions: number;
            /** @description Null for all. */
            targets: string[] | null;
        };
        Kind: {
            args: components["schemas"]["Parameter"][];
            class: components["schemas"]["Class"];
            kind: string;
        };
        Kinds: {
            kinds: components["schemas"]["Kind"][];
        };
        Line: {
            source: string;
            stream: string | null;
            text: string;
            /** Format: date-time */
            time: string;
        };
        /** @description The latest, oldest first. */
        Lines: {
            lines: components["schemas"]["Line"][];
        };
        LineTrace: {
            findings: components["schemas"]["ExplainedFinding"][];
            /** @description With no colour codes, and with the fields that name a secret masked. */
            lines: string[];
            /** @description The counts and the budgets are the daemon's. */
            live: boolean;
            /**
             * @description One for each line that is not plain text.
             * @default []
             */
            records: components["schemas"]["UnwrappedLine"][];
            target: string;
            triggers: components["schemas"]["Trigger"][];
        };
        LiveEvent: {
            /**
             * Format: uint64
             * @description The number of the first of them in its stream.
             */
            first_line: number;
            lines: string[];
            source: string;
            stream: string | null;
            target: string;
            /** Format: date-time */
            time: string;
            /** @constant */
            type: "lines";
        } | {
            fallback: boolean;
            fields: {
                [key: string]: string;
            };
            /** Format: uint64 */
            first_line: number;
            /** Format: int64 */
            incident: number;
            /** Format: uint64 */
            last_line: number;
            /** Format: uint64 */
            line: number;
            pack: string;
            rule: string;
            severity: components["schemas"]["Severity"];
            source: string;
            stream: string | null;
            summary: string;
            target: string;
            /** @constant */
            type: "match";
        } | {
            /** Format: uint64 */
            lines: number;
            target: string;
            /** @constant */
            type: "skipped";
        } | {
            /** @constant */
            type: "waiting";
        };
        Maintenance: {
            by: components["schemas"]["Decider"];
            /** Format: date-time */
            since: string;
            /** Format: date-time */
            until: string;
        };
        MaintenanceRequest: {
            /** @description Such as "30m", and a day at most. "0s" ends it. */
            duration: string;
            target: string;
        };
        /** @description A model wrote all of its text. */
        ModelAnswer: {
            actions: number[];
            advice: string;
            /** Format: int64 */
            call: number;
            cause: string;
            evidence: string[];
            model: string;
            title: string;
        };
        ModelBudget: {
            /** Format: uint64 */
            calls: number;
            /** Format: uint64 */
            max_calls: number;
            /** Format: uint64 */
            max_tokens: number;
            /** Format: uint64 */
            tokens: number;
        };
        ModelCall: {
            error: string | null;
            /** Format: int64 */
            id: number;
            /** Format: uint32 */
            input_tokens: number | null;
            model: string;
            outcome: components["schemas"]["CallOutcome"];
            /** Format: uint32 */
            output_tokens: number | null;
            purpose: string;
            reply: string | null;
            /** @description The body, byte for byte. A list leaves out these two. */
            request: string | null;
            /** Format: date-time */
            time: string;
            /** Format: uint64 */
            tokens: number;
        };
        ModelCalls: {
            calls: components["schemas"]["ModelCall"][];
        };
        ModelStatus: {
            day: components["schemas"]["ModelBudget"];
            hour: components["schemas"]["ModelBudget"];
            last_error: string | null;
            model: string;
            provider: string;
        };
        Mute: {
            by: components["schemas"]["Decider"];
            /** Format: int64 */
            id: number;
            resource: string | null;
            /** @description `RULE` in any pack, or `PACK/RULE`. */
            rule: string | null;
            /** Format: date-time */
            since: string;
            target: string;
        };
        /** @description It has either `incident`, or `target` with `rule`, `resource` or both. */
        MuteRequest: {
            /**
             * Format: int64
             * @description Mutes this incident's rule on its target, and only for its resource if it has just one.
             */
            incident?: number | null;
            resource?: string | null;
            rule?: string | null;
            target?: string | null;
            /** @description With `incident`, mutes all of its rule, or all of its resource. */
            whole?: components["schemas"]["Whole"] | null;
        };
        Mutes: {
            mutes: components["schemas"]["Mute"][];
        };
        Need: {
            /** Format: int64 */
            action: number | null;
            /** @description The cause, or what to do. */
            detail: string | null;
            /** Format: int64 */
            incident: number | null;
            /** @description It stays the same for as long as this is listed, and no other has it. */
            key: string;
            kind: components["schemas"]["NeedKind"];
            severity: components["schemas"]["Severity"];
            /** Format: date-time */
            since: string | null;
            /** @description A target, or `watch/ID`. Null for what concerns Picket itself. */
            target: string | null;
            title: string;
        };
        /** @enum {string} */
        NeedKind: "incident" | "approval" | "escalation" | "unknown-outcome" | "connector" | "log" | "watch" | "pack" | "error" | "channel" | "heartbeat";
        /** @description One of an incident's findings. */
        Occurrence: {
            evidence: components["schemas"]["Evidence"][];
            severity: components["schemas"]["Severity"];
            summary: string;
        };
        /** @description An action that a person can ask for without naming it. It meets the gate like any other. */
        Offer: {
            args: {
                [key: string]: string;
            };
            caution: string | null;
            class: components["schemas"]["Class"];
            command: string;
            kind: string;
        };
        Pack: {
            /** Format: uint64 */
            busy_ms: number;
            /** Format: uint64 */
            events: number;
            /** Format: uint64 */
            faults: number;
            /** @description None for a built-in. */
            file: string | null;
            /** @description Those of them that it may run unasked. */
            grants: string[];
            /** @description What to do, if any of its probes is not granted. */
            how_to_grant: string | null;
            last_fault: string | null;
            name: string;
            probes: components["schemas"]["Probe"][];
            /** @description The targets on which it is in quarantine. */
            quarantined_on: string[];
            replaces: string | null;
            /** @description The kinds of action that its rules may propose. */
            requests: string[];
            /** Format: uint */
            rules: number;
            shadow: boolean;
            /** Format: uint64 */
            shed: number;
            /** @description The targets on which it is in the slow lane, and so runs behind the other packs. */
            slow_on: string[];
            state: components["schemas"]["PackState"];
            trusted: boolean;
            version: string;
        };
        PackDraftRequest: {
            /** @description Plays only this target's log. */
            target?: string | null;
            text: string;
        };
        /** @description How the findings in the retained log differ from those of the packs that run now. */
        PackEffect: {
            /** @description Why some or all were not. With any of these, empty lists prove nothing. */
            gaps: string[];
            /**
             * Format: uint
             * @description How many more there are in the two lists together.
             */
            left_out: number;
            /**
             * Format: uint64
             * @description How many lines were played.
             */
            lines: number;
            /** @description The 50 with the largest differences. */
            newly_found: components["schemas"]["ChangedFinding"][];
            no_longer_found: components["schemas"]["ChangedFinding"][];
        };
        PackEntry: {
            /** @description Why it does not load. */
            error: components["schemas"]["Diagnostic"] | null;
            /** @description Its name in the packs folder, which is its id in the routes. */
            file: string;
            /** @description The pack that has loaded from it, perhaps in an earlier version. */
            pack: string | null;
            /** @description Why it cannot be saved from here. */
            read_only: string | null;
            /** @description Its text can be fetched. */
            readable: boolean;
        };
        PackProblem: {
            /**
             * Format: uint32
             * @description From 1, in characters. Null if only the line is known.
             */
            column: number | null;
            hint: string | null;
            /**
             * Format: uint32
             * @description From 1.
             */
            line: number | null;
            message: string;
        };
        PackReview: {
            /** @description The kinds that its rules may propose. */
            actions: components["schemas"]["RequestedAction"][];
            description: string;
            enabled: boolean;
            /** @description Its name in the packs folder. Null for a built-in. */
            file: string | null;
            /** @description The id of its settings form for all targets. */
            form: string;
            /** @description What to do in a terminal to grant what it lacks. */
            how_to_grant: string[];
            /** @description The command that takes away what the lock file grants. */
            how_to_revoke: string | null;
            installed: boolean;
            name: string;
            /** @description The latest 20. */
            probe_uses: components["schemas"]["ProbeUse"][];
            probes: components["schemas"]["Probe"][];
            replaces: string | null;
            /** @description What `revoke` can take away: kinds of action, `probe:NAME` and `trust`. */
            revocable: string[];
            shadow: boolean;
            trusted: boolean;
            version: string;
        };
        Packs: {
            /** @description With those that do not load. */
            files: components["schemas"]["PackEntry"][];
            folder: components["schemas"]["PacksFolder"];
            /** @description With the built-ins, and those that are switched off. */
            packs: components["schemas"]["PackReview"][];
        };
        PackSaveRequest: {
            revision: string;
            text: string;
        };
        PackSaving: {
            /** @description Why one that is saved is not running. */
            problem: string | null;
            /** @description The file's revision now. */
            revision: string;
            /** @description It is saved, and these very bytes now diagnose the logs. */
            running: boolean;
            saved: boolean;
            trial: components["schemas"]["PackTrial"];
        };
        PacksFolder: {
            exists: boolean;
            path: string;
        };
        /** @enum {string} */
        PackState: "running" | "quarantined";
        PackTest: {
            /** @description Empty if it has passed. */
            failures: components["schemas"]["PackProblem"][];
            /** Format: uint32 */
            line: number | null;
            name: string;
        };
        PackText: {
            /** @description If not, `text` is a template, and saving creates the file. */
            exists: boolean;
            file: string;
            /** @description Why it cannot be saved from here. It can still be tried. */
            read_only: string | null;
            revision: string;
            text: string;
        };
        PackTrial: {
            /** @description Null if it does not load, or in the answer to a save. */
            effect: components["schemas"]["PackEffect"] | null;
            /** @description Its name, if it loads. */
            pack: string | null;
            /** @description It has no problems, and all its tests pass. */
            passed: boolean;
            problems: components["schemas"]["PackProblem"][];
            tests: components["schemas"]["PackTest"][];
            /** @description Rules that no test makes fire. */
            untested: string[];
        };
        Parameter: {
            default: string | null;
            name: string;
            takes: string;
        };
        PasswordChange: {
            new: string;
            old: string;
        };
        PasswordChanged: {
            /**
             * Format: uint
             * @description How many of the user's other sessions it has ended.
             */
            sessions_ended: number;
        };
        PasswordRequest: {
            password: string;
        };
        Phase: {
            name: components["schemas"]["PhaseName"];
            /** @description Such as "stopped by Ana". It may be empty. */
            note: string;
            /** Format: date-time */
            since: string;
        };
        /** @enum {string} */
        PhaseName: "starting" | "running" | "stopping";
        Players: {
            /** Format: date-time */
            as_of: string;
            /** Format: uint */
            count: number;
            names: string[];
        };
        Point: {
            /** Format: date-time */
            time: string;
            /** Format: double */
            value: number;
        };
        Probe: {
            /** @description The pack's own reason for it. */
            description: string;
            /** @description What it does, in full. */
            does: string;
            /**
             * Format: uint64
             * @description None if it is asked only on demand.
             */
            every_ms: number | null;
            granted: boolean;
            kind: components["schemas"]["ProbeKind"];
            name: string;
            /** @description What a `[[grant]]` lists in `probes` to allow it. */
            right: string;
        };
        /** @enum {string} */
        ProbeKind: "files" | "http" | "tcp" | "certificate" | "query" | "command";
        /** @enum {string} */
        ProbeOutcome: "answered" | "missing" | "failed" | "unavailable";
        /** @description The questions of one probe about one subject that ended in the same way. */
        ProbeUse: {
            /** Format: uint64 */
            bytes: number;
            /** Format: uint64 */
            count: number;
            /** Format: date-time */
            first: string;
            /** Format: date-time */
            last: string;
            outcome: components["schemas"]["ProbeOutcome"];
            pack: string;
            probe: string;
            /** @description What was done, such as `read server.cfg`. */
            subject: string;
            target: string;
            /** @description The latest reason, if it was not answered. */
            why: string;
        };
        ProbeUses: {
            uses: components["schemas"]["ProbeUse"][];
        };
        Proposal: {
            args: {
                [key: string]: string;
            };
            ask_first: boolean;
            kind: string;
            reason: string;
        };
        /** @enum {string} */
        QuestionKind: "text" | "lines" | "secret" | "choice" | "switch";
        Refusal: {
            error: string;
            /** @description With a 401, why the session that was shown has ended, if Picket still knows. */
            session?: components["schemas"]["SessionEnd"] | null;
        };
        RequestedAction: {
            /** @description Null if no target has such an action. */
            class: components["schemas"]["Class"] | null;
            /** @description It may run unasked. */
            granted: boolean;
            kind: string;
        };
        /** @enum {string} */
        Resolution: "recovery" | "action" | "quiet" | "person";
        Revoked: {
            problem: string | null;
            /** @description The daemon has taken the change up. */
            running: boolean;
        };
        RevokeRequest: {
            /** @description One of the pack's `revocable`. */
            right: string;
        };
        RightsRequest: {
            role: components["schemas"]["UserRole"];
            /** @description Left out, it means all. */
            targets?: string[] | null;
        };
        SaveRequest: {
            answers: {
                [key: string]: string;
            };
        };
        Series: {
            metric: string;
            /** @description Oldest first. */
            points: components["schemas"]["Point"][];
            target: string;
        };
        Session: {
            /** Format: date-time */
            expires: string;
            token: string;
        };
        /** @enum {string} */
        SessionEnd: "expired" | "signed-out" | "displaced" | "password-reset" | "password-changed" | "user-removed";
        Settings: {
            channels: components["schemas"]["SettingsItem"][];
            /** @description The targets that are in a dry run. */
            dry_run: string[];
            /** @description The latest 100 changes to settings, packs and users, newest first. */
            edits: components["schemas"]["Edit"][];
            model: components["schemas"]["SettingsItem"] | null;
            /** @description With those that are switched off. */
            packs: components["schemas"]["SettingsItem"][];
            /** @description The config's file. */
            path: string;
            /** @description Why nothing can be saved now. */
            read_only: string | null;
            targets: components["schemas"]["SettingsItem"][];
        };
        SettingsForm: {
            /** @description What else its part of the config has. That is kept, and can be changed only in the file. */
            kept: string[];
            /** @description Why nothing can be saved now. */
            read_only: string | null;
            removable: boolean;
            /** @description Send it back with the answers. It changes with every save of the file. */
            revision: string;
            sections: components["schemas"]["SettingsSection"][];
            title: string;
        };
        SettingsItem: {
            /** @description The id of its form. */
            form: string;
            name: string;
            /** @description One line for people. */
            summary: string;
        };
        SettingsOutcome: "saved" | "refused" | "unchanged" | "warned" | "passed";
        SettingsQuestion: {
            choices: components["schemas"]["SetupChoice"][];
            /** @description What the config has, or else a suggestion. It is empty for a secret. */
            default: string;
            help: string;
            /** @description It is a secret, and the config has one. */
            is_set: boolean;
            key: string;
            kind: components["schemas"]["QuestionKind"];
            label: string;
            /** @description Why it cannot be changed here. */
            locked: string | null;
            optional: boolean;
            when: components["schemas"]["SetupCondition"][];
        };
        SettingsRequest: {
            /**
             * @description One that is left out stays as it is, and so does a secret that is empty. Null removes a secret.
             * @default {}
             */
            answers?: {
                [key: string]: string | null;
            };
            /** @description From the latest result for this very request, to go ahead in spite of that result. */
            anyway?: string | null;
            /** @description For `trust`: the one that a person has compared with the server's own. */
            fingerprint?: string | null;
            revision: string;
        };
        SettingsResult: {
            /** @description With the outcome `warned`. It works for 10 minutes, and until the same change is tested again. */
            anyway: string | null;
            checks: components["schemas"]["SetupCheck"][];
            /** @description Answers to later questions that the test has found out, by key, for a person to confirm. */
            found: {
                [key: string]: string;
            };
            /** @description A key that must be trusted before any login is sent. */
            host_key: components["schemas"]["SetupHostKey"] | null;
            /** @description Why nothing was tested. */
            objection: components["schemas"]["SetupObjection"] | null;
            outcome: components["schemas"]["SettingsOutcome"];
            /** @description Why one that is saved is not running. */
            problem: string | null;
            /** @description The file's revision now. */
            revision: string;
            /** @description The change is saved, and the daemon has taken it up. */
            running: boolean;
        };
        SettingsSection: {
            about: string;
            id: string;
            questions: components["schemas"]["SettingsQuestion"][];
            title: string;
            when: components["schemas"]["SetupCondition"][];
        };
        SetupCheck: {
            grade: components["schemas"]["Grade"];
            hint: string | null;
            message: string;
            /** @description What was tried, such as `ssh`, `log` or `model`. */
            part: string;
        };
        SetupChoice: {
            label: string;
            value: string;
        };
        /** @description Holds if that question is asked, and has one of these answers. */
        SetupCondition: {
            answers: string[];
            question: string;
        };
        SetupForm: {
            /** @description Where the config will be written. */
            path: string;
            sections: components["schemas"]["SetupSection"][];
        };
        SetupHostKey: {
            address: string;
            algorithm: string;
            /** @description Run on the server, it prints the fingerprints to compare with. */
            command: string;
            fingerprint: string;
            known_hosts: string;
        };
        SetupObjection: {
            hint: string;
            message: string;
            /** @description The key of the question at fault. */
            question: string | null;
        };
        SetupQuestion: {
            choices: components["schemas"]["SetupChoice"][];
            default: string;
            help: string;
            key: string;
            /** @description `text`, `lines`, `secret`, `choice`, or `switch`, which takes `yes` or `no`. */
            kind: components["schemas"]["QuestionKind"];
            label: string;
            optional: boolean;
            when: components["schemas"]["SetupCondition"][];
        };
        SetupSaving: {
            objection: components["schemas"]["SetupObjection"] | null;
            saved: boolean;
        };
        SetupSection: {
            about: string;
            id: string;
            questions: components["schemas"]["SetupQuestion"][];
            /** @description When it has something to test. Null for never. */
            tested_when: components["schemas"]["SetupCondition"][] | null;
            title: string;
            when: components["schemas"]["SetupCondition"][];
        };
        SetupTrial: {
            checks: components["schemas"]["SetupCheck"][];
            /** @description Answers to later questions that the test has found out, by key, for a person to confirm. */
            found: {
                [key: string]: string;
            };
            /** @description A key that must be trusted before any login is sent. */
            host_key: components["schemas"]["SetupHostKey"] | null;
            /** @description Why nothing was tested. */
            objection: components["schemas"]["SetupObjection"] | null;
        };
        /** @enum {string} */
        Severity: "info" | "warning" | "error" | "critical";
        Shadow: {
            findings: components["schemas"]["Shadowed"][];
        };
        /** @description What a finding and an incident both tell. */
        Shadowed: {
            actions: components["schemas"]["Proposal"][];
            advice: string | null;
            cause: string | null;
            /** Format: uint64 */
            count: number;
            evidence: components["schemas"]["Evidence"][];
            fallback: boolean;
            fields: {
                [key: string]: string;
            };
            /** Format: date-time */
            first_seen: string;
            key: string;
            /** Format: date-time */
            last_seen: string;
            pack: string;
            rule: string;
            severity: components["schemas"]["Severity"];
            source: string;
            stream: string | null;
            summary: string;
            target: string;
            title: string;
            worth_retrying: boolean | null;
        };
        SignedOut: {
            /** @description The operator's token ends every session, and a session only itself. */
            all: boolean;
        };
        Silence: {
            /** @description Such as "2h". "0s" ends a silence. */
            duration: string;
        };
        Source: {
            error: string | null;
            /**
             * Format: uint64
             * @description How often lines may have been lost, since the log was first followed.
             * @default 0
             */
            gaps: number;
            /** Format: uint64 */
            lines: number;
            /**
             * @description Of a pattern's files or a label's containers, those being read. One that is failing is
             *     listed as a source instead.
             * @default []
             */
            members: string[];
            name: string;
            /**
             * @description A few words on how it stands, such as how many files match.
             * @default null
             */
            note: string | null;
            state: components["schemas"]["SourceState"];
            target: string;
        };
        SourceLine: {
            /** @description From the target's `root`. */
            file: string;
            /** Format: uint64 */
            line: number | null;
            text: string;
        };
        /** @enum {string} */
        SourceState: "starting" | "reading" | "waiting" | "failing";
        Status: {
            /** @description Something is watched, all of it is known to be well, and nothing needs a person. */
            all_well: boolean;
            /**
             * Format: uint
             * @description How many approvals are waiting.
             */
            approvals: number;
            banner: string | null;
            /** @description False while the audit cannot be written. */
            can_act: boolean;
            channels: components["schemas"]["Channel"][];
            /** @description One for each target, the worst first. */
            conditions: components["schemas"]["TargetCondition"][];
            connectors: components["schemas"]["Connector"][];
            dry_run: string[];
            errors: components["schemas"]["Diagnostic"][];
            escalations: components["schemas"]["Action"][];
            /** @description None if the config has none. */
            heartbeat: components["schemas"]["Heartbeat"] | null;
            incidents: components["schemas"]["IncidentOverview"];
            loading: string[];
            model: components["schemas"]["ModelStatus"] | null;
            /**
             * Format: uint
             * @description How many mutes there are.
             */
            mutes: number;
            /** @description What needs a person now, the most pressing first. */
            needs: components["schemas"]["Need"][];
            /**
             * Format: uint
             * @description How many more incidents and unknown outcomes do.
             */
            needs_left_out: number;
            packs: components["schemas"]["Pack"][];
            /** @description Null for a user who is limited to targets. */
            packs_folder: components["schemas"]["PacksFolder"] | null;
            public_url: string | null;
            ready: boolean;
            /**
             * Format: uint64
             * @description Those that were too large or too deep to unwrap, and were read as plain text.
             * @default 0
             */
            refused_records: number;
            /** Format: uint64 */
            shed_proposals: number;
            sources: components["schemas"]["Source"][];
            stopped: components["schemas"]["Stopped"][];
            /** @description One for each target. */
            target_states: components["schemas"]["TargetState"][];
            targets: string[];
            /** Format: uint64 */
            unclustered: number;
            version: string;
        };
        /** @description What Picket was told to stop, and so leaves alone. */
        Stopped: {
            subject: string;
            target: string;
        };
        Story: {
            acknowledged_by: components["schemas"]["Decider"] | null;
            /** @description The latest 100 that were asked for on its account, newest first. */
            actions: components["schemas"]["Action"][];
            /** @description Its findings over time, for at least the last hour and at most the last 7 days. */
            activity: components["schemas"]["Activity"];
            /** @description The last 20 changes to its target in the 30 minutes before it began, newest first. */
            before: components["schemas"]["TimelineEntry"][];
            /** @description The incident that explains it. */
            cause: components["schemas"]["Headline"] | null;
            /** @description The person who resolved it, if one did. */
            closed_by: components["schemas"]["Decider"] | null;
            /** Format: uint */
            consequence_count: number;
            /** @description The worst 20 of those that it explains. */
            consequences: components["schemas"]["Headline"][];
            /** @description Empty once it has ended. */
            fixes: components["schemas"]["Fix"][];
            incident: components["schemas"]["Incident"];
            silenced_by: components["schemas"]["Decider"] | null;
            /** @description What its pack quoted from files under the target's `root`. */
            source_lines: components["schemas"]["SourceLine"][];
        };
        TargetCondition: {
            condition: components["schemas"]["Condition"];
            /** @description The incident that the reason comes from, which may be acknowledged, silenced or muted. */
            incident: components["schemas"]["Headline"] | null;
            /**
             * Format: uint
             * @description How many of its warnings, errors and criticals have not ended, without consequences.
             */
            open: number;
            /** @description One line. It may quote a log. */
            reason: string;
            target: string;
        };
        TargetState: {
            maintenance: components["schemas"]["Maintenance"] | null;
            /** @description Null until a pack has reported one. */
            phase: components["schemas"]["Phase"] | null;
            target: string;
        };
        Task: {
            /** Format: int64 */
            action: number | null;
            /** Format: uint */
            attempts: number;
            /** @description Empty for an outside task that cannot be run again. */
            command: string;
            /** Format: date-time */
            created: string;
            cwd: string;
            history: components["schemas"]["Attempt"][];
            /** Format: int64 */
            id: number;
            label: string;
            /**
             * Format: uint
             * @description What `attempts` can come to. It grows when a person retries a task that has ended.
             * @default 0
             */
            max_attempts: number;
            /** Format: date-time */
            next_attempt: string | null;
            note: string;
            open: boolean;
            origin: string;
            /** Format: uint32 */
            retries: number;
            /** @description An outside task's own id. */
            run: string | null;
            state: components["schemas"]["TaskState"];
            /** @description Under which its lines are kept. */
            target: string;
            /** Format: date-time */
            updated: string;
        };
        /** @description What is known of a task that runs elsewhere. Reports on one `run` add up, in any order. */
        TaskReport: {
            /** @default null */
            agent?: string | null;
            /** @default null */
            error?: string | null;
            /** @default null */
            label?: string | null;
            /**
             * @description Given once it has ended: `ok`, `error`, `timeout` or `killed`.
             * @default null
             */
            outcome?: string | null;
            /** @default  */
            run?: string;
            /**
             * @description The `[[tasks.runner]]` that can run it again, if not the first.
             * @default null
             */
            runner?: string | null;
            /**
             * @description The task's own session.
             * @default null
             */
            session?: string | null;
            /**
             * @description The session that asked for it.
             * @default null
             */
            session_key?: string | null;
            /** @default null */
            task?: string | null;
        };
        /** @description It takes `argv` or `command`. */
        TaskRequest: {
            /** @default null */
            argv?: string[] | null;
            /**
             * Format: double
             * @default null
             */
            backoff?: number | null;
            /** @default null */
            command?: string | null;
            /** @default  */
            cwd?: string;
            /** @default null */
            delay?: string | null;
            /** @default {} */
            env?: {
                [key: string]: string;
            };
            /** @default null */
            label?: string | null;
            /** @default [] */
            notify?: string[];
            /**
             * Format: uint32
             * @default null
             */
            retries?: number | null;
            /** @default null */
            session_key?: string | null;
            /** @default null */
            stall?: string | null;
            /** @default null */
            timeout?: string | null;
        };
        Tasks: {
            tasks: components["schemas"]["Task"][];
        };
        /** @enum {string} */
        TaskState: "pending" | "running" | "completed" | "failed" | "timeout" | "scheduled" | "killed" | "abandoned";
        TestRequest: {
            answers: {
                [key: string]: string;
            };
            section: string;
        };
        /** @description It buys one session. */
        Ticket: {
            /** Format: date-time */
            expires: string;
            ticket: string;
        };
        Timeline: {
            /** @description Older entries were left out. */
            cut: boolean;
            /** Format: date-time */
            end: string;
            /** @description Newest first, and 500 at most. An outage may have begun before `start`. */
            entries: components["schemas"]["TimelineEntry"][];
            /** Format: date-time */
            start: string;
        };
        TimelineEntry: {
            /** Format: int64 */
            action: number | null;
            /**
             * Format: date-time
             * @description For an outage that is over.
             */
            ended: string | null;
            /**
             * Format: int64
             * @description The outage or the note itself, or the incident that an action was for.
             */
            incident: number | null;
            kind: components["schemas"]["TimelineKind"];
            /** @description For an outage or a note. */
            severity: components["schemas"]["Severity"] | null;
            /** @description One line. It may quote a log. */
            summary: string;
            target: string;
            /** Format: date-time */
            time: string;
        };
        /** @enum {string} */
        TimelineKind: "starting" | "running" | "stopping" | "outage" | "maintenance" | "action" | "resources" | "note" | "config" | "pack" | "picket";
        Trigger: {
            /** Format: uint64 */
            line: number;
            note: string;
            outcome: components["schemas"]["Fate"];
            pack: string;
            pattern: string;
            rule: string | null;
        };
        /** @description An incident, with those that are listed under it. */
        Trouble: {
            /**
             * Format: int64
             * @description The incident that explains it, under which it is listed and not told.
             */
            caused_by: number | null;
            /** Format: uint */
            consequence_count: number;
            /** @description The worst of them. */
            consequences: components["schemas"]["Headline"][];
            /** Format: uint64 */
            count: number;
            /**
             * Format: uint64
             * @description How long it lasted, once it has ended. The quiet that ended it does not count.
             */
            duration_ms: number | null;
            fallback: boolean;
            /** @description It keeps recovering and coming back, or did so until it ended. */
            flapping: boolean;
            /** Format: int64 */
            id: number;
            /** Format: date-time */
            last_seen: string;
            /** @description It is `silenced` because a mute covers it. */
            muted: boolean;
            pack: string;
            /** Format: date-time */
            resolved_at: string | null;
            /** @description What ended it: `recovery`, `action`, `quiet` or `person`. */
            resolved_by: components["schemas"]["Resolution"] | null;
            rule: string;
            severity: components["schemas"]["Severity"];
            /** Format: date-time */
            silenced_until: string | null;
            state: components["schemas"]["IncidentState"];
            summary: string;
            target: string;
        };
        TrustRequest: {
            answers: {
                [key: string]: string;
            };
            /** @description The one that a person has compared with the server's own. */
            fingerprint: string;
        };
        UnwrappedLine: {
            /** @description Outermost first. */
            envelopes: string[];
            fields: {
                [key: string]: string;
            };
            /** @description The format did not name them all, so the message never acts unasked. */
            guessed: boolean;
            level: string | null;
            /** Format: uint64 */
            line: number;
            /** @description The lines that the rules saw. */
            message: string[];
            note: string | null;
        };
        User: {
            has_password: boolean;
            has_token: boolean;
            /**
             * Format: date-time
             * @description When their invitation runs out, if they have one that still works.
             */
            invited_until: string | null;
            name: string;
            role: components["schemas"]["UserRole"];
            /**
             * Format: uint
             * @description How many browsers they are signed in on.
             */
            sessions: number;
            /** @description Null for all. */
            targets: string[] | null;
        };
        UserRequest: {
            name: string;
            role: components["schemas"]["UserRole"];
            /** @description Left out, it means all. */
            targets?: string[] | null;
        };
        /**
         * @description Each may do all that the one before it may.
         * @enum {string}
         */
        UserRole: "viewer" | "staff" | "admin";
        Users: {
            /**
             * @description The session that asks is too old to change users, until its holder signs in again.
             * @default false
             */
            needs_sign_in: boolean;
            users: components["schemas"]["User"][];
        };
        UserToken: {
            token: string;
        };
        /** @enum {string} */
        Verdict: "run" | "dry-run" | "ask" | "escalate" | "refuse" | "skip" | "wait";
        /** @enum {string} */
        Via: "token" | "dashboard" | "discord" | "daemon" | "unknown";
        Watch: {
            /**
             * Format: int64
             * @description Its latest start, in the audit.
             */
            action: number | null;
            command: string;
            cwd: string;
            /** @description Why it failed, if a rule could tell. */
            diagnosis: string | null;
            id: string;
            /** Format: uint64 */
            matches: number;
            /** @description Why it waits, or how it ended. */
            note: string;
            /** @description `operator`, `agent` or `config`. */
            origin: string;
            /** Format: uint32 */
            pid: number | null;
            session_key: string | null;
            /** Format: date-time */
            started: string | null;
            state: components["schemas"]["WatchState"];
            /**
             * @description It was told to stop, and is kept until it is restarted or unwatched.
             * @default false
             */
            stopped: boolean;
            /** @description Under which its lines and incidents are kept. */
            target: string;
        };
        WatchError: {
            /** @description The tool's own name for it, such as `TS2304`. */
            code: string | null;
            file: string | null;
            /** Format: uint32 */
            line: number | null;
            rule: string;
            summary: string;
        };
        Watches: {
            watches: components["schemas"]["Watch"][];
        };
        WatchPattern: {
            /** Format: uint32 */
            context_lines?: number | null;
            label: string;
            regex: string;
        };
        /** @description It takes `argv` or `command`. */
        WatchRequest: {
            /** @default null */
            argv?: string[] | null;
            /**
             * @description Split into words, unless it has shell syntax.
             * @default null
             */
            command?: string | null;
            /**
             * @description Absolute.
             * @default
             */
            cwd?: string;
            /**
             * @description Only the operator may set any.
             * @default {}
             */
            env?: {
                [key: string]: string;
            };
            /** @default  */
            id?: string;
            /** @default [] */
            notify?: string[];
            /** @default [] */
            patterns?: components["schemas"]["WatchPattern"][];
            /** @default null */
            session_key?: string | null;
        };
        /** @description What is wrong with a watch now. */
        WatchResult: {
            /** @description A build, test run or restart is under way, so `errors` may change. */
            building: boolean;
            errors: components["schemas"]["WatchError"][];
            /**
             * Format: date-time
             * @description When its latest result was complete, if it has had one.
             */
            finished: string | null;
            /**
             * Format: uint64
             * @description How many more errors there are.
             */
            left_out: number;
            watch: components["schemas"]["Watch"];
        };
        /** @enum {string} */
        WatchState: "pending" | "running" | "exited";
        /** @enum {string} */
        Whole: "rule" | "resource";
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type Action = components['schemas']['Action'];
export type ActionRequest = components['schemas']['ActionRequest'];
export type Actions = components['schemas']['Actions'];
export type ActionState = components['schemas']['ActionState'];
export type Activity = components['schemas']['Activity'];
export type AnswerRequest = components['schemas']['AnswerRequest'];
export type Approval = components['schemas']['Approval'];
export type Approvals = components['schemas']['Approvals'];
export type AskEvent = components['schemas']['AskEvent'];
export type AskRequest = components['schemas']['AskRequest'];
export type Attempt = components['schemas']['Attempt'];
export type AttemptOutcome = components['schemas']['AttemptOutcome'];
export type Audit = components['schemas']['Audit'];
export type AuditEntry = components['schemas']['AuditEntry'];
export type AuditEvent = components['schemas']['AuditEvent'];
export type CallOutcome = components['schemas']['CallOutcome'];
export type ChangedFinding = components['schemas']['ChangedFinding'];
export type Channel = components['schemas']['Channel'];
export type ChannelState = components['schemas']['ChannelState'];
export type Class = components['schemas']['Class'];
export type Cluster = components['schemas']['Cluster'];
export type ClusterRule = components['schemas']['ClusterRule'];
export type Clusters = components['schemas']['Clusters'];
export type ClusterState = components['schemas']['ClusterState'];
export type Condition = components['schemas']['Condition'];
export type Connector = components['schemas']['Connector'];
export type ConnectorState = components['schemas']['ConnectorState'];
export type Decider = components['schemas']['Decider'];
export type Diagnostic = components['schemas']['Diagnostic'];
export type Draft = components['schemas']['Draft'];
export type Edit = components['schemas']['Edit'];
export type Evidence = components['schemas']['Evidence'];
export type ExplainedDecision = components['schemas']['ExplainedDecision'];
export type ExplainedFinding = components['schemas']['ExplainedFinding'];
export type ExplainRequest = components['schemas']['ExplainRequest'];
export type Fate = components['schemas']['Fate'];
export type Finding = components['schemas']['Finding'];
export type Fix = components['schemas']['Fix'];
export type FixRequest = components['schemas']['FixRequest'];
export type FolderCheck = components['schemas']['FolderCheck'];
export type FolderCheckRequest = components['schemas']['FolderCheckRequest'];
export type FolderReport = components['schemas']['FolderReport'];
export type Grade = components['schemas']['Grade'];
export type Headline = components['schemas']['Headline'];
export type Heartbeat = components['schemas']['Heartbeat'];
export type HeartbeatState = components['schemas']['HeartbeatState'];
export type History = components['schemas']['History'];
export type Identity = components['schemas']['Identity'];
export type Incident = components['schemas']['Incident'];
export type IncidentOrder = components['schemas']['IncidentOrder'];
export type IncidentOverview = components['schemas']['IncidentOverview'];
export type Incidents = components['schemas']['Incidents'];
export type IncidentState = components['schemas']['IncidentState'];
export type Inquiry = components['schemas']['Inquiry'];
export type Invitation = components['schemas']['Invitation'];
export type Kind = components['schemas']['Kind'];
export type Kinds = components['schemas']['Kinds'];
export type Line = components['schemas']['Line'];
export type Lines = components['schemas']['Lines'];
export type LineTrace = components['schemas']['LineTrace'];
export type LiveEvent = components['schemas']['LiveEvent'];
export type Maintenance = components['schemas']['Maintenance'];
export type MaintenanceRequest = components['schemas']['MaintenanceRequest'];
export type ModelAnswer = components['schemas']['ModelAnswer'];
export type ModelBudget = components['schemas']['ModelBudget'];
export type ModelCall = components['schemas']['ModelCall'];
export type ModelCalls = components['schemas']['ModelCalls'];
export type ModelStatus = components['schemas']['ModelStatus'];
export type Mute = components['schemas']['Mute'];
export type MuteRequest = components['schemas']['MuteRequest'];
export type Mutes = components['schemas']['Mutes'];
export type Need = components['schemas']['Need'];
export type NeedKind = components['schemas']['NeedKind'];
export type Occurrence = components['schemas']['Occurrence'];
export type Offer = components['schemas']['Offer'];
export type Pack = components['schemas']['Pack'];
export type PackDraftRequest = components['schemas']['PackDraftRequest'];
export type PackEffect = components['schemas']['PackEffect'];
export type PackEntry = components['schemas']['PackEntry'];
export type PackProblem = components['schemas']['PackProblem'];
export type PackReview = components['schemas']['PackReview'];
export type Packs = components['schemas']['Packs'];
export type PackSaveRequest = components['schemas']['PackSaveRequest'];
export type PackSaving = components['schemas']['PackSaving'];
export type PacksFolder = components['schemas']['PacksFolder'];
export type PackState = components['schemas']['PackState'];
export type PackTest = components['schemas']['PackTest'];
export type PackText = components['schemas']['PackText'];
export type PackTrial = components['schemas']['PackTrial'];
export type Parameter = components['schemas']['Parameter'];
export type PasswordChange = components['schemas']['PasswordChange'];
export type PasswordChanged = components['schemas']['PasswordChanged'];
export type PasswordRequest = components['schemas']['PasswordRequest'];
export type Phase = components['schemas']['Phase'];
export type PhaseName = components['schemas']['PhaseName'];
export type Players = components['schemas']['Players'];
export type Point = components['schemas']['Point'];
export type Probe = components['schemas']['Probe'];
export type ProbeKind = components['schemas']['ProbeKind'];
export type ProbeOutcome = components['schemas']['ProbeOutcome'];
export type ProbeUse = components['schemas']['ProbeUse'];
export type ProbeUses = components['schemas']['ProbeUses'];
export type Proposal = components['schemas']['Proposal'];
export type QuestionKind = components['schemas']['QuestionKind'];
export type Refusal = components['schemas']['Refusal'];
export type RequestedAction = components['schemas']['RequestedAction'];
export type Resolution = components['schemas']['Resolution'];
export type Revoked = components['schemas']['Revoked'];
export type RevokeRequest = components['schemas']['RevokeRequest'];
export type RightsRequest = components['schemas']['RightsRequest'];
export type SaveRequest = components['schemas']['SaveRequest'];
export type Series = components['schemas']['Series'];
export type Session = components['schemas']['Session'];
export type SessionEnd = components['schemas']['SessionEnd'];
export type Settings = components['schemas']['Settings'];
export type SettingsForm = components['schemas']['SettingsForm'];
export type SettingsItem = components['schemas']['SettingsItem'];
export type SettingsOutcome = components['schemas']['SettingsOutcome'];
export type SettingsQuestion = components['schemas']['SettingsQuestion'];
export type SettingsRequest = components['schemas']['SettingsRequest'];
export type SettingsResult = components['schemas']['SettingsResult'];
export type SettingsSection = components['schemas']['SettingsSection'];
export type SetupCheck = components['schemas']['SetupCheck'];
export type SetupChoice = components['schemas']['SetupChoice'];
export type SetupCondition = components['schemas']['SetupCondition'];
export type SetupForm = components['schemas']['SetupForm'];
export type SetupHostKey = components['schemas']['SetupHostKey'];
export type SetupObjection = components['schemas']['SetupObjection'];
export type SetupQuestion = components['schemas']['SetupQuestion'];
export type SetupSaving = components['schemas']['SetupSaving'];
export type SetupSection = components['schemas']['SetupSection'];
export type SetupTrial = components['schemas']['SetupTrial'];
export type Severity = components['schemas']['Severity'];
export type Shadow = components['schemas']['Shadow'];
export type Shadowed = components['schemas']['Shadowed'];
export type SignedOut = components['schemas']['SignedOut'];
export type Silence = components['schemas']['Silence'];
export type Source = components['schemas']['Source'];
export type SourceLine = components['schemas']['SourceLine'];
export type SourceState = components['schemas']['SourceState'];
export type Status = components['schemas']['Status'];
export type Stopped = components['schemas']['Stopped'];
export type Story = components['schemas']['Story'];
export type TargetCondition = components['schemas']['TargetCondition'];
export type TargetState = components['schemas']['TargetState'];
export type Task = components['schemas']['Task'];
export type TaskReport = components['schemas']['TaskReport'];
export type TaskRequest = components['schemas']['TaskRequest'];
export type Tasks = components['schemas']['Tasks'];
export type TaskState = components['schemas']['TaskState'];
export type TestRequest = components['schemas']['TestRequest'];
export type Ticket = components['schemas']['Ticket'];
export type Timeline = components['schemas']['Timeline'];
export type TimelineEntry = components['schemas']['TimelineEntry'];
export type TimelineKind = components['schemas']['TimelineKind'];
export type Trigger = components['schemas']['Trigger'];
export type Trouble = components['schemas']['Trouble'];
export type TrustRequest = components['schemas']['TrustRequest'];
export type UnwrappedLine = components['schemas']['UnwrappedLine'];
export type User = components['schemas']['User'];
export type UserRequest = components['schemas']['UserRequest'];
export type UserRole = components['schemas']['UserRole'];
export type Users = components['schemas']['Users'];
export type UserToken = components['schemas']['UserToken'];
export type Verdict = components['schemas']['Verdict'];
export type Via = components['schemas']['Via'];
export type Watch = components['schemas']['Watch'];
export type WatchError = components['schemas']['WatchError'];
export type Watches = components['schemas']['Watches'];
export type WatchPattern = components['schemas']['WatchPattern'];
export type WatchRequest = components['schemas']['WatchRequest'];
export type WatchResult = components['schemas']['WatchResult'];
export type WatchState = components['schemas']['WatchState'];
export type Whole = components['schemas']['Whole'];
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
